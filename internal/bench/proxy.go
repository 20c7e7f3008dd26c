package main

import (
	"context"
	"sync/atomic"
	"time"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	discoveryv3 "github.com/envoyproxy/go-control-plane/envoy/service/discovery/v3"
	metricsv3 "github.com/envoyproxy/go-control-plane/envoy/service/metrics/v3"
	resourcev3 "github.com/envoyproxy/go-control-plane/pkg/resource/v3"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/retrymesh/retrymesh/internal/wire"
	"github.com/retrymesh/retrymesh/translate"
)

// flushInterval is Envoy's default, which xds bootstrap leaves alone.
const flushInterval = 5 * time.Second

const (
	requestNode     protowire.Number = 2
	flushIdentifier protowire.Number = 1
	identifierNode  protowire.Number = 1
	clusterName     protowire.Number = 1
)

// proxy asks for and acknowledges config in the order that Envoy does, on a connection of its own.
type proxy struct {
	fleet       *fleet
	service, id string
	conn        *grpc.ClientConn
	clusters    atomic.Pointer[[]string]

	// The rest belongs to follow.
	stream  grpc.ClientStream
	asking  map[string]*discoveryv3.DiscoveryRequest // by type
	warming *discoveryv3.DiscoveryResponse           // clusters that wait for their endpoints
}

func (p *proxy) callees() []string { return *p.clusters.Load() }

func marshal(message proto.Message) []byte { return translate.AppendEncoded(nil, message) }

// Encoded messages merge when they are joined, so proxies can share the large parts of theirs, and leave the machine to the server.
func (p *proxy) node() wire.Parts {
	return wire.Parts{marshal(&corev3.Node{Id: p.id, Cluster: p.service}), p.fleet.sample.node}
}

// follow runs the ADS stream. It calls ready once the proxy has acknowledged a whole config.
func (p *proxy) follow(ctx context.Context, ready func()) (err error) {
	p.stream, err = p.conn.NewStream(ctx, &grpc.StreamDesc{ClientStreams: true, ServerStreams: true},
		discoveryv3.AggregatedDiscoveryService_StreamAggregatedResources_FullMethodName)
	if err != nil {
		return err
	}
	first := &discoveryv3.DiscoveryRequest{TypeUrl: resourcev3.ClusterType}
	p.asking = map[string]*discoveryv3.DiscoveryRequest{first.TypeUrl: first}
	_ = p.stream.SendMsg(append(wire.Nest(requestNode, p.node()), marshal(first))) // receiving tells why it failed
	for {
		response, size, err := p.receive()
		if err != nil {
			return err
		}
		whole := p.answer(response)
		if p.fleet.note(p, response, size); whole {
			ready()
		}
	}
}

func (p *proxy) receive() (response *discoveryv3.DiscoveryResponse, size int, err error) {
	response = &discoveryv3.DiscoveryResponse{}
	err = p.stream.RecvMsg(wire.Reader(func(message []byte) error {
		size = len(message)
		return proto.Unmarshal(message, response)
	}))
	return response, size, err
}

func (p *proxy) answer(response *discoveryv3.DiscoveryResponse) (whole bool) {
	switch response.TypeUrl {
	case resourcev3.ClusterType:
		var names []string
		for _, cluster := range response.Resources {
			names = append(names, string(wire.Find(cluster.Value, clusterName).Bytes))
		}
		p.clusters.Store(&names)
		if p.warming = response; len(names) > 0 {
			p.ask(resourcev3.EndpointType, names...)
		} else {
			p.warmed()
		}
	case resourcev3.EndpointType:
		p.acknowledge(response)
		p.warmed()
	case resourcev3.ListenerType:
		if p.asking[resourcev3.RouteType] == nil {
			p.ask(resourcev3.RouteType, "outbound") // all that a generated mesh's listeners name
		}
		p.acknowledge(response)
	case resourcev3.RouteType:
		p.acknowledge(response)
		return true
	default: // the idle baseline has no more to give
		p.ask(resourcev3.ClusterType)
		return true
	}
	return false
}

func (p *proxy) warmed() {
	if p.warming != nil {
		p.acknowledge(p.warming)
		p.warming = nil
	}
	if p.asking[resourcev3.ListenerType] == nil {
		p.ask(resourcev3.ListenerType)
	}
}

func (p *proxy) ask(typeURL string, names ...string) {
	if p.asking[typeURL] == nil {
		p.asking[typeURL] = &discoveryv3.DiscoveryRequest{TypeUrl: typeURL}
	}
	p.asking[typeURL].ResourceNames = names
	_ = p.stream.SendMsg(p.asking[typeURL]) // receiving tells why it failed
}

func (p *proxy) acknowledge(response *discoveryv3.DiscoveryResponse) {
	request := p.asking[response.TypeUrl]
	request.VersionInfo, request.ResponseNonce = response.VersionInfo, response.Nonce
	p.ask(request.TypeUrl, request.ResourceNames...)
}

// report pushes flush at every interval, until ctx ends or the server refuses it.
func (p *proxy) report(ctx context.Context, flush wire.Parts) {
	stream, err := p.conn.NewStream(ctx, &grpc.StreamDesc{ClientStreams: true}, metricsv3.MetricsService_StreamMetrics_FullMethodName)
	ticker := time.NewTicker(flushInterval)
	defer ticker.Stop()
	for message := append(wire.Nest(flushIdentifier, wire.Nest(identifierNode, p.node())), flush...); err == nil; message = flush {
		err = stream.SendMsg(message)
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
	}
	p.fleet.refused.Add(1)
}
