package ads

import (
	"errors"
	"fmt"
	"io"
	"time"

	discoveryv3 "github.com/envoyproxy/go-control-plane/envoy/service/discovery/v3"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"

	"github.com/retrymesh/retrymesh/internal/access"
	"github.com/retrymesh/retrymesh/model"
)

type connection = discoveryv3.AggregatedDiscoveryService_StreamAggregatedResourcesServer

// StreamAggregatedResources serves one proxy until it leaves. It alone sends to
// that proxy, and holds no lock meanwhile, so one that stops reading holds up nobody else.
func (s *Server) StreamAggregatedResources(conn connection) error {
	st, err := s.admit(conn)
	if err != nil {
		return err
	}
	defer s.leave(st)
	defer st.log().Info("proxy disconnected")

	requests, ended := receive(conn)
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		responses, again, err := st.step(time.Now())
		if err != nil {
			return s.refuse(st, err)
		}
		for _, response := range responses {
			s.tally.responses.Add(1)
			if err := sendResponse(conn, response); err != nil {
				return err
			}
		}
		if timer.Stop(); !again.IsZero() {
			timer.Reset(time.Until(again))
		}
		select {
		case request := <-requests:
			st.note(request)
		case <-st.woken:
		case <-timer.C:
		case err := <-ended:
			return err
		}
	}
}

// admit reads who a proxy says it is, and joins it to its feed if it may be that. Little of its large node is kept.
func (s *Server) admit(conn connection) (*stream, error) {
	first, err := readRequest(conn)
	if err != nil {
		return nil, err
	}
	node := first.GetNode()
	st := &stream{
		server: s, audience: audience{clip(node.GetCluster(), longestName), generation(node)},
		nodeID: clip(node.GetId(), longestName), release: release(node), connectedAt: time.Now(),
		rollout: newRollout(&s.pool), woken: make(chan struct{}, 1),
	}
	if client, ok := peer.FromContext(conn.Context()); ok {
		st.address = client.Addr.String()
	}
	// The certificate comes first, so that a stranger cannot learn which services exist.
	err = access.Check(conn.Context(), st.service)
	if plan := s.plan.Load(); err == nil && plan != nil {
		_, err = proxied(plan, st.service)
	}
	if err != nil {
		return nil, s.refuse(st, err)
	}
	s.join(st)
	st.log().Info("proxy connected", "address", st.address, "envoy", st.release)
	if st.envoy == model.TooOld {
		st.log().Warn("this Envoy is older than 1.38, so it gets native settings only", "lacks", tooOldLacks)
	}
	if first.VersionInfo != "" && st.accepted != nil {
		st.resume(st.accepted)
	}
	st.note(first)
	return st, nil
}

func (s *Server) refuse(st *stream, err error) error {
	reason := status.Convert(err).Message()
	s.tally.refuse(fmt.Sprintf("node %q at %s: %s", st.nodeID, st.address, reason))
	s.refusals.Note(reason, "service", st.service, "node", st.nodeID, "address", st.address)
	return err
}

func receive(conn connection) (<-chan *discoveryv3.DiscoveryRequest, <-chan error) {
	requests, ended := make(chan *discoveryv3.DiscoveryRequest), make(chan error, 1)
	go func() {
		for {
			request, err := readRequest(conn)
			if err != nil {
				if errors.Is(err, io.EOF) {
					err = nil
				}
				ended <- err
				return
			}
			select {
			case requests <- request:
			case <-conn.Context().Done():
				ended <- conn.Context().Err()
				return
			}
		}
	}()
	return requests, ended
}
