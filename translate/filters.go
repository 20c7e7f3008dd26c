package translate

import (
	"sync"

	mutationv3 "github.com/envoyproxy/go-control-plane/envoy/config/common/mutation_rules/v3"
	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	headermutationv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/header_mutation/v3"
	routerv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/router/v3"
	codecv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/upstream_codec/v3"
	hcmv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/network/http_connection_manager/v3"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/anypb"
)

// Every outbound listener has all of these, switched off. A route switches on the ones it needs.
const (
	callFilter    = "retrymesh.call"    // call.lua
	attemptFilter = "retrymesh.attempt" // attempt.lua
	shortenFilter = "retrymesh.shorten" // obeys the caller's timeout, with no script
	redialFilter  = "retrymesh.redial"  // tells each new host what is left, with no script
	forwardFilter = "retrymesh.forward" // resolves undeclared hosts in observe mode
	edgeFilter    = "retrymesh.edge"    // hides marks in trailers; inbound listeners have it too
	routerFilter  = "envoy.filters.http.router"
)

var (
	plainRouter = httpFilter(routerFilter, &routerv3.Router{})

	scriptedFilters   = sync.OnceValue(func() []*hcmv3.HttpFilter { return filtersWithScripts("provenance") })
	provenanceFilters = sync.OnceValue(func() []*hcmv3.HttpFilter { return filtersWithScripts() })

	switchedOn = Pack(&routev3.FilterConfig{Config: &anypb.Any{}})
)

func (b *builder) outboundFilters() []*hcmv3.HttpFilter {
	switch {
	case b.native:
		return []*hcmv3.HttpFilter{resolveUndeclared, plainRouter}
	case b.provenance:
		return provenanceFilters()
	}
	return scriptedFilters()
}

func filtersWithScripts(unneededModules ...string) []*hcmv3.HttpFilter {
	return []*hcmv3.HttpFilter{
		optionalFilter(callFilter, script("call", unneededModules)),
		optionalFilter(shortenFilter, copyHeader(timeoutHeader, "x-envoy-upstream-rq-timeout-ms")),
		resolveUndeclared,
		// The attempt script sits in the router rather than in each cluster, where
		// it would cost a Lua VM for each and lose its budget whenever one changed.
		httpFilter(routerFilter, &routerv3.Router{UpstreamHttpFilters: []*hcmv3.HttpFilter{
			optionalFilter(attemptFilter, script("attempt", unneededModules)),
			optionalFilter(redialFilter, copyHeader("x-envoy-expected-rq-timeout-ms", timeoutHeader)),
			httpFilter("envoy.filters.http.upstream_codec", &codecv3.UpstreamCodec{}),
		}}),
	}
}

func httpFilter(name string, config proto.Message) *hcmv3.HttpFilter {
	return &hcmv3.HttpFilter{Name: name, ConfigType: &hcmv3.HttpFilter_TypedConfig{TypedConfig: Pack(config)}}
}

func optionalFilter(name string, config proto.Message) *hcmv3.HttpFilter {
	filter := httpFilter(name, config)
	filter.Disabled = true
	return filter
}

func switchOn(route *routev3.Route, filter string) {
	if route.TypedPerFilterConfig == nil {
		route.TypedPerFilterConfig = map[string]*anypb.Any{}
	}
	route.TypedPerFilterConfig[filter] = switchedOn
}

func copyHeader(from, to string) *headermutationv3.HeaderMutation {
	return &headermutationv3.HeaderMutation{Mutations: &headermutationv3.Mutations{RequestMutations: []*mutationv3.HeaderMutation{copyMutation(from, to)}}}
}

func copyMutation(from, to string) *mutationv3.HeaderMutation {
	return &mutationv3.HeaderMutation{Action: &mutationv3.HeaderMutation_Append{Append: setHeader(to, "%REQ("+from+")%")}}
}
