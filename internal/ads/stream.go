package ads

import (
	"errors"
	"io"
	"log/slog"
	"slices"
	"strconv"

	discoveryv3 "github.com/envoyproxy/go-control-plane/envoy/service/discovery/v3"
	"google.golang.org/grpc/status"

	"github.com/retrymesh/retrymesh/model"
)

type grpcStream = discoveryv3.AggregatedDiscoveryService_StreamAggregatedResourcesServer

// stream is one proxy's connection.
type stream struct {
	grpcStream
	log           *slog.Logger
	subscriptions [kinds]*subscription // nil until the proxy asks for that kind
	sent          int
}

// subscription is where a proxy stands with one kind of resource.
type subscription struct {
	names          []string
	version, nonce string // of the last response
	answered       bool   // the proxy has accepted or rejected it
	owed           bool   // the proxy waits for a response, even an unchanged one
}

// StreamAggregatedResources serves one proxy until it leaves.
func (s *Server) StreamAggregatedResources(connection grpcStream) error {
	first, err := connection.Recv()
	if err != nil {
		return err
	}
	node := first.GetNode()
	who := audience{node.GetCluster(), generation(node)}
	st := &stream{grpcStream: connection, log: s.log.With("service", who.service, "node", node.GetId())}
	if _, err := s.snapshotFor(s.edition(), who, st.log); err != nil {
		return err
	}
	st.log.Info("proxy connected", "envoy", release(node))
	defer st.log.Info("proxy disconnected")
	if who.envoy == model.TooOld {
		st.log.Warn("this Envoy is older than 1.38, so it gets native settings only", "lacks", tooOldLacks)
	}
	st.note(first)

	requests, ended := receive(connection)
	for {
		current := s.edition()
		config, err := s.snapshotFor(current, who, st.log)
		if err == nil && config != nil {
			err = st.push(config)
		}
		if err != nil {
			return err
		}
		select {
		case request := <-requests:
			st.note(request)
		case <-current.outdated:
		case err := <-ended:
			return err
		}
	}
}

// snapshotFor logs a refusal once for each plan, since the proxy keeps coming back.
func (s *Server) snapshotFor(e *edition, who audience, log *slog.Logger) (*snapshot, error) {
	config, err := e.snapshot(who)
	if err != nil {
		if _, logged := e.refused.LoadOrStore(who.service, true); !logged {
			log.Warn("proxy refused", "reason", status.Convert(err).Message())
		}
	}
	return config, err
}

func receive(connection grpcStream) (<-chan *discoveryv3.DiscoveryRequest, <-chan error) {
	requests, ended := make(chan *discoveryv3.DiscoveryRequest), make(chan error, 1)
	go func() {
		for {
			request, err := connection.Recv()
			if err != nil {
				if errors.Is(err, io.EOF) {
					err = nil
				}
				ended <- err
				return
			}
			select {
			case requests <- request:
			case <-connection.Context().Done(): // so the next Recv fails
			}
		}
	}()
	return requests, ended
}

// note records what a request asks for, and what it says of the last response.
func (st *stream) note(request *discoveryv3.DiscoveryRequest) {
	k := kind(slices.Index(typeURLs[:], request.TypeUrl))
	if k < 0 {
		return
	}
	if st.subscriptions[k] == nil {
		st.subscriptions[k] = &subscription{owed: true}
	}
	sub, names := st.subscriptions[k], slices.Sorted(slices.Values(request.ResourceNames))
	sub.owed = sub.owed || !slices.Equal(names, sub.names)
	sub.names = names
	switch {
	case sub.nonce == "" || request.ResponseNonce != sub.nonce:
	case request.ErrorDetail != nil:
		sub.answered = true
		st.log.Error("proxy rejected its config", "type", request.TypeUrl, "version", sub.version, "reason", request.ErrorDetail.GetMessage())
	case sub.answered && k == endpoints:
		// A changed cluster asks for its endpoints with what looks like a repeated ACK, and warms until it has them.
		sub.owed = true
	default:
		sub.answered = true
	}
}

// push sends whatever the proxy lacks. A version that it rejected counts as sent.
func (st *stream) push(config *snapshot) error {
	for k := range kinds {
		sub := st.subscriptions[k]
		if sub == nil {
			continue
		}
		bodies, version := config.pick(k, sub.names)
		if version == sub.version && !sub.owed {
			continue
		}
		st.sent++
		*sub = subscription{names: sub.names, version: version, nonce: strconv.Itoa(st.sent)}
		if err := st.Send(&discoveryv3.DiscoveryResponse{TypeUrl: typeURLs[k], VersionInfo: version, Nonce: sub.nonce, Resources: bodies}); err != nil {
			return err
		}
		if hosts := st.subscriptions[endpoints]; k == clusters && hosts != nil {
			hosts.owed = true
		}
	}
	return nil
}
