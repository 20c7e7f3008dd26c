// Package translate maps one service's plan to Envoy's resources. It decides
// nothing, and reads no clock, file or network: equal plans give equal bytes.
//
// Whatever an edit to call settings changes is kept in routes and clusters,
// because a change to a listener drains its connections.
//
// It is not a supported API and may change in any release.
package translate

import (
	clusterv3 "github.com/envoyproxy/go-control-plane/envoy/config/cluster/v3"
	endpointv3 "github.com/envoyproxy/go-control-plane/envoy/config/endpoint/v3"
	listenerv3 "github.com/envoyproxy/go-control-plane/envoy/config/listener/v3"
	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"

	"github.com/retrymesh/retrymesh/model"
)

// A dependency's cluster has its callee's name. These cannot clash with one,
// since no service's name starts with an underscore.
const (
	InboundCluster    = "_inbound"    // the proxy's own service
	UndeclaredCluster = "_undeclared" // hosts that are no dependency
)

// Config is everything that one service's proxy is given.
type Config struct {
	Listeners []*listenerv3.Listener
	Routes    []*routev3.RouteConfiguration
	Clusters  []*clusterv3.Cluster
	Endpoints []*endpointv3.ClusterLoadAssignment
}

// Proxy returns the resources to serve over ADS. The service must have a proxy.
func Proxy(caller *model.Caller) *Config { return build(caller, false) }

// Static returns the same config with routes and endpoints inline, for an Envoy with no control plane.
func Static(caller *model.Caller) *Config { return build(caller, true) }

type builder struct {
	Config
	service    *model.Service
	proxy      *model.Proxy
	envoy      model.Generation
	native     bool // no scripts, and no counters of ours
	static     bool
	provenance bool
}

func build(caller *model.Caller, static bool) *Config {
	b := &builder{service: caller.Service, proxy: caller.Service.Proxy, static: static, provenance: usesProvenance(caller)}
	b.envoy, b.native = caller.Envoy, caller.Envoy == model.TooOld
	var byHost []*routev3.VirtualHost
	for _, link := range caller.Links {
		b.addDependencyCluster(link)
		if link.Callee.Protocol == model.TCP {
			b.addTCPDependency(link)
			continue
		}
		routes := b.dependencyRoutes(link)
		byHost = append(byHost, b.virtualHost(link, domains(link.Callee), routes))
		if listen := link.Dependency.Listen; listen != nil {
			b.addOutbound("to-"+link.Callee.Name, *listen, b.virtualHost(link, []string{"*"}, routes))
		}
	}
	if b.proxy.Observe && b.proxy.Listen.IP().IsLoopback() {
		byHost = append(byHost, b.forwardUndeclared())
	}
	b.addOutbound(mainRoutes, b.proxy.Listen, byHost...)
	if b.proxy.Inbound != nil {
		b.addInbound()
	}
	return &b.Config
}
