package translate

import (
	"time"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	listenerv3 "github.com/envoyproxy/go-control-plane/envoy/config/listener/v3"
	tcpproxyv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/network/tcp_proxy/v3"
	"google.golang.org/protobuf/types/known/anypb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/retrymesh/retrymesh/model"
)

const (
	httpFilterName = "envoy.filters.network.http_connection_manager"
	tcpFilterName  = "envoy.filters.network.tcp_proxy"
)

func (b *builder) addListener(at model.Address, tls *corev3.TransportSocket, filterName string, filter *anypb.Any) {
	b.Listeners = append(b.Listeners, &listenerv3.Listener{
		// Named for its address, a port that passes to another use is updated
		// in place, where a new listener would find it taken by the old one.
		Name:            at.String(),
		Address:         SocketAddress(at),
		EnableReusePort: wrapperspb.Bool(false), // or a second Envoy would silently share the port
		FilterChains: []*listenerv3.FilterChain{{
			TransportSocket: tls,
			Filters:         []*listenerv3.Filter{{Name: filterName, ConfigType: &listenerv3.Filter_TypedConfig{TypedConfig: filter}}},
		}},
	})
}

func (b *builder) addTCPDependency(link *model.Link) {
	b.addListener(*link.Dependency.Listen, nil, tcpFilterName, b.tcpProxy(link.Callee.Name, link.Hops[0].Time.Idle, b.dials(link)))
}

func (b *builder) tcpProxy(cluster string, idle time.Duration, dials int) *anypb.Any {
	return Pack(&tcpproxyv3.TcpProxy{
		StatPrefix:         cluster,
		ClusterSpecifier:   &tcpproxyv3.TcpProxy_Cluster{Cluster: cluster},
		IdleTimeout:        timeout(idle),
		MaxConnectAttempts: uint32Value(dials),
		AccessLog:          b.tcpAccessLog(),
	})
}

// dials is how many hosts a call that is not retried may try to connect to.
func (b *builder) dials(link *model.Link) int {
	if b.proxy.Observe {
		return 1
	}
	return link.Call.ConnectAttempts.Value
}
