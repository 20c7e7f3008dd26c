package main

import (
	"context"
	"fmt"
	"net"
	"runtime/debug"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	discoveryv3 "github.com/envoyproxy/go-control-plane/envoy/service/discovery/v3"
	"github.com/envoyproxy/go-control-plane/pkg/cache/types"
	cachev3 "github.com/envoyproxy/go-control-plane/pkg/cache/v3"
	resourcev3 "github.com/envoyproxy/go-control-plane/pkg/resource/v3"
	serverv3 "github.com/envoyproxy/go-control-plane/pkg/server/v3"
	"google.golang.org/grpc"

	"github.com/retrymesh/retrymesh/internal/compile"
	"github.com/retrymesh/retrymesh/internal/load"
	"github.com/retrymesh/retrymesh/internal/overlay"
	"github.com/retrymesh/retrymesh/model"
	"github.com/retrymesh/retrymesh/translate"
)

// runBaseline is this program's work as a child.
func runBaseline(args []string) error {
	switch {
	case len(args) == 2 && args[0] == "parse":
		return parse(args[1])
	case len(args) == 2 && args[0] == "idle":
		return serveBaseline(idleStreams{}, args[1])
	case len(args) == 3 && args[0] == "snapshots":
		cache, err := snapshots(args[2])
		if err != nil {
			return err
		}
		debug.FreeOSMemory() // compiling the policy is not the cache's cost
		return serveBaseline(serverv3.NewServer(context.Background(), cache, nil), args[1])
	}
	return fmt.Errorf("%q is none of: parse FOLDER, idle ADDRESS, snapshots ADDRESS FOLDER", args)
}

// parse reads, parses and decodes a policy, with no analysis and no rules.
func parse(folder string) error {
	in, err := load.Read(load.Options{Paths: []string{folder}})
	if err == nil && load.Load(in).Findings.HasErrors() {
		return fmt.Errorf("%s does not load", folder)
	}
	return err
}

func serveBaseline(service discoveryv3.AggregatedDiscoveryServiceServer, address string) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	server := grpc.NewServer()
	discoveryv3.RegisterAggregatedDiscoveryServiceServer(server, service)
	fmt.Println("listening")
	return server.Serve(listener)
}

// idleStreams gives each proxy one empty response, and keeps nothing but its stream.
type idleStreams struct {
	discoveryv3.UnimplementedAggregatedDiscoveryServiceServer
}

func (idleStreams) StreamAggregatedResources(stream discoveryv3.AggregatedDiscoveryService_StreamAggregatedResourcesServer) error {
	_, err := stream.Recv()
	if err == nil {
		err = stream.Send(&discoveryv3.DiscoveryResponse{})
	}
	for err == nil {
		_, err = stream.Recv()
	}
	return err
}

// snapshots holds what xds would serve, a snapshot for each service.
func snapshots(folder string) (cachev3.SnapshotCache, error) {
	result, err := compile.Files(load.Options{Paths: []string{folder}})
	if err != nil {
		return nil, err
	}
	if result.Plan == nil {
		return nil, fmt.Errorf("%s is not valid", folder)
	}
	for _, service := range result.Plan.Mesh.Services {
		if service.Discovery != nil {
			service.Endpoints = discoveredHosts(0)
		}
	}
	cache := cachev3.NewSnapshotCache(true, byService{}, nil)
	for _, caller := range result.Plan.Callers {
		config := translate.Proxy(overlay.ForEnvoy(caller, model.Since140))
		snapshot, err := cachev3.NewSnapshot("1", map[resourcev3.Type][]types.Resource{
			resourcev3.ClusterType: asResources(config.Clusters), resourcev3.EndpointType: asResources(config.Endpoints),
			resourcev3.ListenerType: asResources(config.Listeners), resourcev3.RouteType: asResources(config.Routes),
		})
		if err == nil {
			err = cache.SetSnapshot(context.Background(), caller.Service.Name, snapshot)
		}
		if err != nil {
			return nil, err
		}
	}
	return cache, nil
}

type byService struct{}

func (byService) ID(node *corev3.Node) string { return node.GetCluster() }

func asResources[T types.Resource](messages []T) (resources []types.Resource) {
	for _, message := range messages {
		resources = append(resources, message)
	}
	return resources
}
