// Package ads serves a plan to Envoys over the aggregated discovery service.
//
// It has its own stream loop on go-control-plane's protos. That library's cache
// resends a rejected version for ever, leaves a changed cluster warming, and
// does not make before it breaks.
//
// A feed translates a service's plan once for all its proxies. A stream chooses
// between that and what its proxy last accepted, and a rollout takes the proxy there.
package ads

import (
	"log/slog"
	"maps"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"
	"weak"

	discoveryv3 "github.com/envoyproxy/go-control-plane/envoy/service/discovery/v3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/keepalive"

	"github.com/retrymesh/retrymesh/internal/access"
	"github.com/retrymesh/retrymesh/internal/wire"
	"github.com/retrymesh/retrymesh/model"
)

const (
	maxMessageBytes      = 4 << 20
	flowWindow           = 1 << 20
	streamsPerConnection = 16 // an Envoy needs two
)

// Server serves the latest plan that it was given. Until it has one, proxies wait.
type Server struct {
	discoveryv3.UnimplementedAggregatedDiscoveryServiceServer
	log        *slog.Logger
	refusals   access.Refusals
	plan       atomic.Pointer[model.Plan]
	pool       pool
	discovered discovered
	tally      tally

	mu       sync.Mutex // never held while translating or sending
	feeds    map[audience]*feed
	departed departures
}

// NewServer returns a server with no plan.
func NewServer(log *slog.Logger) *Server {
	s := &Server{log: log, feeds: map[audience]*feed{}, departed: departures{}}
	s.refusals.Log = log
	s.pool.shared = map[poolKey]weak.Pointer[resource]{}
	s.discovered.pool = &s.pool
	return s
}

// GRPC returns a gRPC server for s, ready to be given other services and a listener.
func (s *Server) GRPC(options ...grpc.ServerOption) *grpc.Server {
	server := grpc.NewServer(append([]grpc.ServerOption{
		grpc.MaxRecvMsgSize(maxMessageBytes),
		grpc.MaxConcurrentStreams(streamsPerConnection),
		grpc.MaxHeaderListSize(16 << 10),
		grpc.ForceServerCodecV2(wire.Codec),
		// Fixed windows spare each flush the ping with which gRPC would measure the link.
		grpc.StaticStreamWindowSize(flowWindow),
		grpc.StaticConnWindowSize(flowWindow),
		grpc.WriteBufferSize(8 << 10), // each proxy holds one while it waits its turn
		grpc.ConnectionTimeout(5 * time.Second),
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: 30 * time.Second, Timeout: 10 * time.Second, MaxConnectionIdle: time.Minute}),
		// gRPC's default policy hangs up on an Envoy that pings.
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: time.Second, PermitWithoutStream: true}),
		grpc.WaitForHandlers(true),
	}, options...)...)
	discoveryv3.RegisterAggregatedDiscoveryServiceServer(server, s)
	return server
}

// SetPlan starts serving plan. It translates what connected proxies need, but waits for none of them.
func (s *Server) SetPlan(plan *model.Plan) {
	now := time.Now()
	s.discovered.setMesh(plan.Mesh)
	s.plan.Store(plan)
	var workers sync.WaitGroup
	feeds := s.allFeeds()
	for share := range slices.Chunk(feeds, 1+len(feeds)/runtime.GOMAXPROCS(0)) {
		workers.Go(func() {
			for _, f := range share {
				s.refresh(f, now)
			}
		})
	}
	workers.Wait()

	s.mu.Lock()
	defer s.mu.Unlock()
	s.departed.expire(now)
}

// SetLookup says where discovered hosts come from. Call it before SetPlan.
func (s *Server) SetLookup(lookup Lookup) { s.discovered.lookup = lookup }

// HostsChanged sends a service's discovered hosts to its callers, if they differ from what those have.
func (s *Server) HostsChanged(service string) {
	now := time.Now()
	s.discovered.forget(service)
	for _, f := range s.allFeeds() {
		if f.calls(service) {
			s.refresh(f, now)
		}
	}
}

// OfferAgain gives each proxy one more try at a config that it rejected, for when the cause was on its own machine.
func (s *Server) OfferAgain() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.departed.pardon()
	for _, f := range s.feeds {
		for st := range f.streams {
			if st.standing.Load().rejected != nil {
				st.pardoned.Store(true)
				st.wake()
			}
		}
	}
}

func (s *Server) allFeeds() []*feed {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Values(s.feeds))
}

// join adds a stream to its feed, and tells it what the server remembers of its proxy.
func (s *Server) join(st *stream) {
	s.mu.Lock()
	st.feed = s.feeds[st.audience]
	if st.feed == nil {
		st.feed = &feed{audience: st.audience, streams: map[*stream]bool{}}
		st.feed.offer.Store(&offer{})
		s.feeds[st.audience] = st.feed
	}
	st.history = s.recall(st)
	st.standing.Store(&standing{history: st.history, state: Behind, since: st.connectedAt})
	st.feed.streams[st] = true
	s.mu.Unlock()
	s.refresh(st.feed, time.Time{})
}

func (s *Server) leave(st *stream) {
	s.mu.Lock()
	delete(st.feed.streams, st)
	last := len(st.feed.streams) == 0
	if last {
		delete(s.feeds, st.audience)
	}
	s.departed.add(st.audience, st.nodeID, st.history)
	s.mu.Unlock()
	if last {
		st.feed.close()
	}
}
