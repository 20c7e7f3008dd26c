package translate

import (
	"slices"
	"sync"

	mutationv3 "github.com/envoyproxy/go-control-plane/envoy/config/common/mutation_rules/v3"
	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	headermutationv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/header_mutation/v3"
	hcmv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/network/http_connection_manager/v3"
	earlymutationv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/http/early_header_mutation/header_mutation/v3"
	"google.golang.org/protobuf/types/known/anypb"

	"github.com/retrymesh/retrymesh/model"
)

const (
	websocket  = "websocket"
	mainRoutes = "outbound"
)

// managerKind is all that the main listener's connection manager depends on, unless its routes are inline.
type managerKind struct {
	accessLog  model.AccessLog
	envoy      model.Generation
	provenance bool
}

// mainManagers holds the main listener's manager, packed, by managerKind. It is
// most of a proxy's config, and there are only a few kinds in any mesh.
var mainManagers sync.Map

func (b *builder) addOutbound(name string, at model.Address, hosts ...*routev3.VirtualHost) {
	routes := b.addRoutes(&routev3.RouteConfiguration{
		Name:                     name,
		VirtualHosts:             hosts,
		IgnorePortInHostMatching: true,
		ResponseHeadersToRemove:  []string{retryMark, waitMark, excusedMark, silentMark},
	})
	manager := sync.OnceValue(func() *anypb.Any {
		return b.connectionManager("outbound", routes, b.outboundFilters(), outboundReplies)
	})
	if name == mainRoutes && !b.static {
		shared, _ := mainManagers.LoadOrStore(managerKind{b.proxy.AccessLog, b.envoy, b.provenance}, manager)
		manager = shared.(func() *anypb.Any)
	}
	b.addListener(at, nil, httpFilterName, manager())
}

func (b *builder) addRoutes(routes *routev3.RouteConfiguration) *routev3.RouteConfiguration {
	if b.proxy.Edge {
		routes.RequestHeadersToRemove = append(routes.RequestHeadersToRemove, retriesHeader)
		routes.ResponseHeadersToRemove = append(routes.ResponseHeadersToRemove, errorHeader)
		routes.TypedPerFilterConfig = map[string]*anypb.Any{edgeFilter: switchedOn}
	}
	if !b.static {
		b.Routes = append(b.Routes, routes)
	}
	return routes
}

// connectionManager is what outbound and inbound listeners have in common.
// Listeners with one statPrefix share the scripts' statistics, and so each callee's budget and breaker.
func (b *builder) connectionManager(statPrefix string, routes *routev3.RouteConfiguration, filters []*hcmv3.HttpFilter, replies *hcmv3.LocalReplyConfig) *anypb.Any {
	manager := &hcmv3.HttpConnectionManager{
		StatPrefix:                    statPrefix,
		RouteSpecifier:                &hcmv3.HttpConnectionManager_Rds{Rds: &hcmv3.Rds{RouteConfigName: routes.Name, ConfigSource: FromADS()}},
		HttpFilters:                   slices.Concat([]*hcmv3.HttpFilter{hideTrailingMarks}, filters),
		EarlyHeaderMutationExtensions: []*corev3.TypedExtensionConfig{lock},
		StreamIdleTimeout:             timeout(model.Unlimited), // routes have their own
		UpgradeConfigs:                []*hcmv3.HttpConnectionManager_UpgradeConfig{{UpgradeType: websocket}},
		HttpProtocolOptions:           &corev3.Http1ProtocolOptions{AcceptHttp_10: true, EnableTrailers: true}, // nginx proxies with HTTP/1.0
		ServerHeaderTransformation:    hcmv3.HttpConnectionManager_PASS_THROUGH,
		SchemeHeaderTransformation:    &corev3.SchemeHeaderTransformation{MatchUpstream: true},
		LocalReplyConfig:              replies,
		AccessLog:                     slices.Concat(b.httpAccessLog(), b.counterLoggers()),
	}
	if b.static {
		manager.RouteSpecifier = &hcmv3.HttpConnectionManager_RouteConfig{RouteConfig: routes}
	}
	return Pack(manager)
}

// hideTrailingMarks is for gRPC, whose errors come in trailers. A route can remove only headers.
var hideTrailingMarks = optionalFilter(edgeFilter, &headermutationv3.HeaderMutation{Mutations: &headermutationv3.Mutations{
	ResponseTrailersMutations: []*mutationv3.HeaderMutation{{Action: &mutationv3.HeaderMutation_Remove{Remove: errorHeader}}},
}})

// lock keeps a program from getting more than the policy gives it.
var lock = extension("retrymesh.lock", &earlymutationv3.HeaderMutation{Mutations: []*mutationv3.HeaderMutation{
	// A route with no retry policy is no lock: x-envoy-* headers can ask for retries, hedging and more time.
	{Action: &mutationv3.HeaderMutation_RemoveOnMatch_{RemoveOnMatch: &mutationv3.HeaderMutation_RemoveOnMatch{KeyMatcher: prefix("x-envoy-")}}},
	// Keep the first of several timeouts. Envoy 1.40 could match a route on a short one, and then obey a long one.
	copyMutation(timeoutHeader, timeoutHeader),
}})
