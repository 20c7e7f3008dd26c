package translate

import (
	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	hcmv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/network/http_connection_manager/v3"

	"github.com/retrymesh/retrymesh/model"
)

// addInbound puts the proxy in front of its service, where it only admits: the caller's side keeps time and retries.
func (b *builder) addInbound() {
	inbound, protocol := b.proxy.Inbound, b.service.Protocol
	admitted := uint32Value(noLimit)
	if !b.proxy.Observe {
		admitted = uint32Value(inbound.MaxRequests.Or(noLimit))
	}
	cluster := newCluster(InboundCluster)
	SetHosts(cluster, []model.Address{inbound.ForwardTo})
	b.Clusters = append(b.Clusters, cluster)
	tls := serverTLS(inbound.TLS, protocol)

	cluster.CircuitBreakers.Thresholds[0].MaxRequests = admitted
	if protocol == model.TCP {
		cluster.CircuitBreakers.Thresholds[0].MaxConnections = admitted
		b.addListener(inbound.Listen, tls, tcpFilterName, b.tcpProxy(InboundCluster, model.Unlimited, 1))
		return
	}
	setProtocol(cluster, protocolOptions(protocol))
	routes := b.addRoutes(&routev3.RouteConfiguration{
		Name:         "inbound",
		VirtualHosts: []*routev3.VirtualHost{anyHost(InboundCluster, passThrough(InboundCluster))},
	})
	b.addListener(inbound.Listen, tls, httpFilterName, b.connectionManager("inbound", routes, []*hcmv3.HttpFilter{plainRouter}, inboundReplies))
}

func anyHost(name string, route *routev3.Route) *routev3.VirtualHost {
	return &routev3.VirtualHost{Name: name, Domains: []string{"*"}, Routes: []*routev3.Route{route}, IncludeRequestAttemptCount: true}
}

// passThrough sends every request to a cluster, with no timeout and no retry.
func passThrough(cluster string) *routev3.Route {
	return &routev3.Route{
		Name:  model.CatchAllName,
		Match: &routev3.RouteMatch{PathSpecifier: &routev3.RouteMatch_Prefix{Prefix: "/"}},
		Action: &routev3.Route_Route{Route: &routev3.RouteAction{
			ClusterSpecifier: &routev3.RouteAction_Cluster{Cluster: cluster},
			Timeout:          timeout(model.Unlimited),
		}},
	}
}
