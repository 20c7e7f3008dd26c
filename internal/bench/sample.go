package main

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"net"
	"strings"
	"time"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	metricsv3 "github.com/envoyproxy/go-control-plane/envoy/service/metrics/v3"

	"github.com/retrymesh/retrymesh/envoy"
	"github.com/retrymesh/retrymesh/internal/ads"
	"github.com/retrymesh/retrymesh/internal/compile"
	"github.com/retrymesh/retrymesh/internal/meshgen"
	"github.com/retrymesh/retrymesh/model"
)

// sample is what a real Envoy sends, for simulated ones to repeat.
type sample struct {
	node []byte // a Node without its id and cluster
	// A flush, in two parts that are each a StreamMetricsMessage.
	ownFigures, calleeFigures []byte
}

var sampleCaller, sampleCallee = meshgen.Name(0), meshgen.Name(1)

func (s *sample) figuresOf(callee string) []byte {
	return bytes.ReplaceAll(s.calleeFigures, []byte(sampleCallee), []byte(callee)) // every name is as long
}

// takeSample runs an Envoy with one dependency, and records its first flush after a call.
func takeSample(ctx context.Context) (*sample, error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	server, recorded := ads.NewServer(slog.New(slog.DiscardHandler)), &recorder{samples: make(chan *sample, 1)}
	grpcServer := server.GRPC()
	metricsv3.RegisterMetricsServiceServer(grpcServer, recorded)
	go func() { _ = grpcServer.Serve(listener) }()
	defer grpcServer.Stop()

	xds := model.Address{Host: "127.0.0.1", Port: listener.Addr().(*net.TCPAddr).AddrPort().Port()}
	proxy, err := startEnvoy(sampleCaller, xds, 100*time.Millisecond)
	if err != nil {
		return nil, err
	}
	defer proxy.stop()
	server.SetPlan(samplePlan(proxy.outbound, proxy.backend.Listener.Addr()))
	if err := proxy.WaitReady(ctx); err != nil {
		return nil, err
	}
	if _, err := proxy.timeoutOfCall(sampleCallee); err != nil {
		return nil, err
	}
	select {
	case s := <-recorded.samples:
		return s, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func samplePlan(outbound model.Address, backend net.Addr) *model.Plan {
	files := meshgen.Layered(2)
	for name, text := range files {
		files[name] = endpointsLine.ReplaceAllString(text, fmt.Sprintf("endpoints = [%q]\nproxy { listen = %q }", backend, outbound))
	}
	return compile.Input(files.Input()).Plan
}

type recorder struct {
	metricsv3.UnimplementedMetricsServiceServer
	samples chan *sample
}

func (r *recorder) StreamMetrics(stream metricsv3.MetricsService_StreamMetricsServer) error {
	var node *corev3.Node
	for {
		flush, err := stream.Recv()
		if err != nil {
			return err
		}
		if node == nil {
			node = flush.GetIdentifier().GetNode()
			node.Id, node.Cluster = "", ""
		}
		var own, callee metricsv3.StreamMetricsMessage
		called := false
		for _, family := range flush.EnvoyMetrics {
			part := &own
			if strings.Contains(family.GetName(), sampleCallee) {
				part, called = &callee, called || strings.HasSuffix(family.GetName(), envoy.LatencyStat)
			}
			part.EnvoyMetrics = append(part.EnvoyMetrics, family)
		}
		if called {
			select {
			case r.samples <- &sample{marshal(node), marshal(&own), marshal(&callee)}:
			default:
			}
		}
	}
}
