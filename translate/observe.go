package translate

import (
	"fmt"

	clusterv3 "github.com/envoyproxy/go-control-plane/envoy/config/cluster/v3"
	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	forwardclusterv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/clusters/dynamic_forward_proxy/v3"
	forwardcommonv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/common/dynamic_forward_proxy/v3"
	forwardfilterv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/dynamic_forward_proxy/v3"
	httpv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/upstreams/http/v3"
)

var (
	undeclaredNames = &forwardcommonv3.DnsCacheConfig{Name: UndeclaredCluster, DnsLookupFamily: clusterv3.Cluster_V4_PREFERRED}

	// resolveUndeclared is in every outbound listener, so that leaving observe mode drains no connection.
	resolveUndeclared = optionalFilter(forwardFilter, &forwardfilterv3.FilterConfig{
		ImplementationSpecifier: &forwardfilterv3.FilterConfig_DnsCacheConfig{DnsCacheConfig: undeclaredNames},
	})
)

// forwardUndeclared sends a request for any other host to that host. It is for
// loopback listeners only, since anywhere else it would be an open proxy.
func (b *builder) forwardUndeclared() *routev3.VirtualHost {
	cluster := newCluster(UndeclaredCluster)
	cluster.LbPolicy = clusterv3.Cluster_CLUSTER_PROVIDED
	setClusterType(cluster, "envoy.clusters.dynamic_forward_proxy", &forwardclusterv3.ClusterConfig{
		ClusterImplementationSpecifier: &forwardclusterv3.ClusterConfig_DnsCacheConfig{DnsCacheConfig: undeclaredNames},
		AllowInsecureClusterOptions:    true, // it speaks no TLS, so there is no name to verify
	})
	setProtocol(cluster, &httpv3.HttpProtocolOptions{UpstreamProtocolOptions: &httpv3.HttpProtocolOptions_UseDownstreamProtocolConfig{
		UseDownstreamProtocolConfig: &httpv3.HttpProtocolOptions_UseDownstreamHttpConfig{
			HttpProtocolOptions:  &corev3.Http1ProtocolOptions{},
			Http2ProtocolOptions: &corev3.Http2ProtocolOptions{},
		},
	}})
	b.Clusters = append(b.Clusters, cluster)

	route := passThrough(UndeclaredCluster)
	// A request addressed to the proxy itself would go round for ever.
	route.Match.Headers = []*routev3.HeaderMatcher{not(headerIs(":authority", regex(fmt.Sprintf(".*:0*%d", b.proxy.Listen.Port))))}
	switchOn(route, forwardFilter)
	if !b.native {
		countAsUndeclared(route)
	}
	return anyHost(UndeclaredCluster, route)
}

func countAsUndeclared(route *routev3.Route) {
	runScript(route, callFilter, settings("").withFlag("observe", true).withFlag("undeclared", true))
}
