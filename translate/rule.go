package translate

import (
	"slices"
	"strings"
	"time"

	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	matcherv3 "github.com/envoyproxy/go-control-plane/envoy/type/matcher/v3"

	"github.com/retrymesh/retrymesh/internal/pattern"
	"github.com/retrymesh/retrymesh/model"
)

// rule is a set of requests to one callee that are all treated alike.
type rule struct {
	link    *model.Link
	route   *model.Route
	hop     *model.Hop // nil for a route outside calls
	pattern model.Pattern
	only    *routev3.HeaderMatcher // narrows the pattern to its safe requests
	retries bool

	timeout, minAttempt, idle time.Duration
}

var everything = model.Pattern{Subtree: true}

// rules divides the requests to a callee, in the order in which they are matched.
func (b *builder) rules(link *model.Link) []rule {
	var rules []rule
	for _, match := range slices.Concat(link.Callee.Matches, []model.Match{{Pattern: everything, Route: link.Callee.CatchAll()}}) {
		r := b.newRule(link, match)
		if r.hop == nil || !r.hop.Retries() {
			rules = append(rules, r)
			continue
		}
		// Safe requests get a rule of their own. Envoy's retriable_request_headers would also stop the others' re-dials.
		safe := r
		safe.retries = true
		switch match.Route.Safety(link.Callee.Protocol, match.Pattern.Method) {
		case model.AlwaysSafe:
			rules = append(rules, safe)
		case model.SafeByMethod:
			safe.only = headerIs(":method", regex(strings.Join(model.SafeMethods, "|")))
			rules = append(rules, safe, r)
		case model.SafeWithKey:
			safe.only = not(headerIs(match.Route.IdempotencyKey.Value, exact("")))
			rules = append(rules, safe, r)
		case model.NeverSafe:
			rules = append(rules, r)
		}
	}
	return rules
}

func (b *builder) newRule(link *model.Link, match model.Match) rule {
	r := rule{link: link, route: match.Route, hop: link.Hop(match.Route), pattern: match.Pattern}
	switch call := link.Call; {
	case b.proxy.Observe:
		r.timeout, r.idle = model.Unlimited, model.Unlimited
	case r.hop == nil:
		r.timeout, r.minAttempt, r.idle = call.Timeout.Value, call.MinAttempt.Value, call.IdleTimeout.Or(model.Unlimited)
	default:
		r.timeout, r.minAttempt, r.idle = r.hop.Time.Timeout, r.hop.Call.MinAttempt.Value, r.hop.Time.Idle
	}
	return r
}

// try is the limit on one attempt, where that is less than the limit on the call.
func (r rule) try() time.Duration {
	if r.retries && r.hop.Time.Try < r.timeout {
		return r.hop.Time.Try
	}
	return model.Unlimited
}

// match matches those of the rule's requests that also have these headers.
func (r rule) match(headers ...*routev3.HeaderMatcher) *routev3.RouteMatch {
	m := &routev3.RouteMatch{Headers: headers}
	switch r.pattern.Method {
	case "":
	case "GET":
		m.Headers = append(m.Headers, headerIs(":method", regex("GET|HEAD")))
	default:
		m.Headers = append(m.Headers, headerIs(":method", exact(r.pattern.Method)))
	}
	if r.only != nil {
		m.Headers = append(m.Headers, r.only)
	}
	switch {
	case !pattern.IsLiteral(r.pattern):
		m.PathSpecifier = &routev3.RouteMatch_SafeRegex{SafeRegex: &matcherv3.RegexMatcher{Regex: pattern.Regexp(r.pattern)}}
	case r.pattern.Subtree:
		m.PathSpecifier = &routev3.RouteMatch_Prefix{Prefix: pattern.Path(r.pattern, "")}
	default:
		m.PathSpecifier = &routev3.RouteMatch_Path{Path: pattern.Path(r.pattern, "")}
	}
	return m
}
