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
	only    []*routev3.HeaderMatcher // narrows the pattern to the requests that may be retried
	retries bool

	timeout, minAttempt, idle time.Duration
}

var everything = model.Pattern{Subtree: true}

// rules divides the requests to a callee, in the order in which they are matched.
func (b *builder) rules(link *model.Link) []rule {
	var rules []rule
	for _, match := range slices.Concat(link.Callee.Matches, []model.Match{{Pattern: everything, Route: link.Callee.CatchAll()}}) {
		rules = append(rules, b.splitByRetries(b.newRule(link, match))...)
	}
	return rules
}

// splitByRetries gives the requests that may be retried a rule of their own.
// Envoy's retriable_request_headers would also stop the others' re-dials.
func (b *builder) splitByRetries(r rule) []rule {
	if r.hop == nil {
		return []rule{r}
	}
	safe, someSafe := r.safeRequests()
	count, possible := b.countAllows(r.hop)
	if !someSafe || !possible {
		return []rule{r}
	}
	retried := r
	retried.retries, retried.only = true, slices.Concat(safe, count)
	rules := []rule{retried}
	if len(count) > 0 && retried.try() != model.Unlimited {
		// A request that is itself a retry gets one attempt, and no longer for it than any other.
		single := r
		single.only, single.timeout = safe, retried.try()
		rules = append(rules, single)
	}
	if len(rules[len(rules)-1].only) > 0 {
		rules = append(rules, r)
	}
	return rules
}

// safeRequests returns what a request must have to be safe to repeat, and whether any can be.
func (r rule) safeRequests() (conditions []*routev3.HeaderMatcher, possible bool) {
	switch r.route.Safety(r.link.Callee.Protocol, r.pattern.Method) {
	case model.AlwaysSafe:
		return nil, true
	case model.SafeByMethod:
		return []*routev3.HeaderMatcher{headerIs(":method", regex(strings.Join(model.SafeMethods, "|")))}, true
	case model.SafeWithKey:
		return []*routev3.HeaderMatcher{not(headerIs(r.route.IdempotencyKey.Value, exact("")))}, true
	}
	return nil, false
}

func (b *builder) newRule(link *model.Link, match model.Match) rule {
	r := rule{link: link, route: match.Route, hop: link.Hop(match.Route), pattern: match.Pattern}
	switch call := link.Call; {
	case b.proxy.Observe:
		r.timeout, r.idle = model.Unlimited, model.Unlimited
	case r.hop == nil:
		r.timeout, r.minAttempt, r.idle = call.Timeout.Value, min(call.MinAttempt.Value, call.Timeout.Value), call.IdleTimeout.Or(model.Unlimited)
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
	m.Headers = append(m.Headers, r.only...)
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
