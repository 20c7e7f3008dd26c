// Package ads serves a plan to Envoys over the aggregated discovery service.
//
// It has its own stream loop on go-control-plane's protos. That library's cache
// resends a rejected version for ever, and leaves a changed cluster warming.
package ads

import (
	"log/slog"
	"sync"
	"time"

	discoveryv3 "github.com/envoyproxy/go-control-plane/envoy/service/discovery/v3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/status"

	"github.com/retrymesh/retrymesh/internal/overlay"
	"github.com/retrymesh/retrymesh/model"
	"github.com/retrymesh/retrymesh/translate"
)

// Server serves the latest plan that it was given. Until it has one, proxies wait.
type Server struct {
	discoveryv3.UnimplementedAggregatedDiscoveryServiceServer
	log *slog.Logger

	mu      sync.Mutex
	current *edition
}

// edition is one plan, with the snapshots that proxies have needed of it so far.
type edition struct {
	plan      *model.Plan
	snapshots sync.Map      // from audience to func() *snapshot
	outdated  chan struct{} // closed when there is a newer one
	refused   sync.Map      // unknown services that have been logged
}

type audience struct {
	service string
	envoy   model.Generation
}

// NewServer returns a server with no plan.
func NewServer(log *slog.Logger) *Server {
	return &Server{log: log, current: &edition{outdated: make(chan struct{})}}
}

// GRPC returns a gRPC server for s, ready to be given a listener.
func (s *Server) GRPC() *grpc.Server {
	// gRPC's default policy hangs up on an Envoy that pings.
	server := grpc.NewServer(grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: 5 * time.Second, PermitWithoutStream: true}))
	discoveryv3.RegisterAggregatedDiscoveryServiceServer(server, s)
	return server
}

// SetPlan starts serving plan. It does not wait for any proxy.
func (s *Server) SetPlan(plan *model.Plan) {
	s.mu.Lock()
	defer s.mu.Unlock()
	close(s.current.outdated)
	s.current = &edition{plan: plan, outdated: make(chan struct{})}
}

func (s *Server) edition() *edition {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.current
}

// snapshot returns what one kind of proxy is to have, or nil if there is no plan yet.
func (e *edition) snapshot(who audience) (*snapshot, error) {
	if e.plan == nil {
		return nil, nil
	}
	caller := e.plan.Caller(who.service)
	switch {
	case caller == nil:
		return nil, status.Errorf(codes.NotFound, "the policy has no service %q; node.cluster must name one", who.service)
	case caller.Service.Proxy == nil:
		return nil, status.Errorf(codes.NotFound, "the policy says that service %q has proxied = false", who.service)
	}
	build, _ := e.snapshots.LoadOrStore(who, sync.OnceValue(func() *snapshot {
		return newSnapshot(translate.Proxy(overlay.ForEnvoy(caller, who.envoy)))
	}))
	return build.(func() *snapshot)(), nil
}

// Ready reports whether the server has a plan.
func (s *Server) Ready() bool { return s.edition().plan != nil }
