package translate

import (
	"slices"
	"strconv"
	"strings"

	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/retrymesh/retrymesh/model"
)

func (b *builder) virtualHost(link *model.Link, domains []string, routes []*routev3.Route) *routev3.VirtualHost {
	host := &routev3.VirtualHost{
		Name:                        link.Callee.Name,
		Domains:                     domains,
		Routes:                      routes,
		IncludeRequestAttemptCount:  true,
		IncludeIsTimeoutRetryHeader: true,
	}
	if isForeignTLS(link.Callee) {
		host.RequestHeadersToRemove = []string{"x-forwarded-proto"} // "http" would have it redirect to the https it already gets
	}
	return host
}

func domains(callee *model.Service) []string {
	names := []string{strings.ToLower(callee.Name)}
	for _, host := range callee.Hosts {
		if !slices.Contains(names, host.Text) {
			names = append(names, host.Text)
		}
	}
	return names
}

func (b *builder) dependencyRoutes(link *model.Link) []*routev3.Route {
	var routes []*routev3.Route
	for _, r := range b.rules(link) {
		route := b.route(r)
		switch {
		case b.native:
		case b.proxy.Observe && r.hop == nil:
			countAsUndeclared(route)
		case b.proxy.Observe:
		default:
			routes = append(routes, b.shortcuts(r)...)
			runScript(route, callFilter, r.callSettings())
			runScript(route, attemptFilter, r.attemptSettings().withFlag("full", true))
		}
		routes = append(routes, route)
	}
	return routes
}

// shortcuts are routes that spare the commonest requests call.lua, and attempt.lua
// too where they are not retried. Each does just what the scripts would have done.
func (b *builder) shortcuts(r rule) []*routev3.Route {
	wantsGRPCCodes := r.retries && len(r.hop.Call.Retry.On.Value.GRPCCodes) > 0
	needsCallScript := r.hop == nil || r.counts() || r.link.Call.Breaker.OpenAfter.On() || r.link.Callee.Protocol == model.GRPC
	if needsCallScript || wantsGRPCCodes || r.timeout == model.Unlimited {
		return nil
	}
	limit := r.timeout.Milliseconds()
	unhurried := b.route(r, lacksHeader(grpcTimeoutHeader), not(headerWithin(timeoutHeader, 0, limit)))
	unhurried.RequestHeadersToAdd = append(unhurried.RequestHeadersToAdd, setHeader(timeoutHeader, strconv.FormatInt(limit, 10)))

	// Below half, a timeout is the caller's own doing, and the scripts must keep it from counting against the callee.
	least := max((limit+1)/2, r.minAttempt.Milliseconds())
	shortened := b.route(r, lacksHeader(grpcTimeoutHeader), headerWithin(timeoutHeader, least, limit), not(headerIs(timeoutHeader, prefix("+"))))
	switchOn(shortened, shortenFilter)

	if r.retries {
		runScript(unhurried, attemptFilter, r.attemptSettings().withTime("allowed", r.timeout))
		runScript(shortened, attemptFilter, r.attemptSettings())
	} else if b.dials(r.link) > 1 {
		switchOn(unhurried, redialFilter)
		switchOn(shortened, redialFilter)
	}
	return []*routev3.Route{unhurried, shortened}
}

// route is a rule with Envoy's own settings only.
func (b *builder) route(r rule, headers ...*routev3.HeaderMatcher) *routev3.Route {
	callee := r.link.Callee
	action := &routev3.RouteAction{
		ClusterSpecifier: &routev3.RouteAction_Cluster{Cluster: callee.Name},
		Timeout:          timeout(r.timeout),
		RetryPolicy:      b.retryPolicy(r),
	}
	if r.idle != model.Unlimited {
		action.IdleTimeout = timeout(r.idle)
	}
	if !r.route.Streams() && !b.proxy.Observe {
		// An upgraded request never ends, so its timeout would never start.
		action.UpgradeConfigs = []*routev3.RouteAction_UpgradeConfig{{UpgradeType: websocket, Enabled: wrapperspb.Bool(false)}}
	}
	if isForeignTLS(callee) && callee.TLS.ServerName != "" {
		action.HostRewriteSpecifier = &routev3.RouteAction_HostRewriteLiteral{HostRewriteLiteral: callee.TLS.ServerName}
	} else if isForeignTLS(callee) {
		action.HostRewriteSpecifier = &routev3.RouteAction_AutoHostRewrite{AutoHostRewrite: wrapperspb.Bool(true)}
	}
	route := &routev3.Route{Name: r.route.Name, Match: r.match(headers...), Action: &routev3.Route_Route{Route: action}}
	if r.retries {
		route.RequestBodyBufferLimit = wrapperspb.UInt64(uint64(r.hop.Call.Retry.MaxBodyBytes.Value))
	}
	return route
}

// isForeignTLS reports whether a callee knows itself by its certificate's name rather than the mesh's.
func isForeignTLS(callee *model.Service) bool { return callee.TLS != nil && callee.Proxy == nil }
