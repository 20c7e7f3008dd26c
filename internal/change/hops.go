package change

import (
	"maps"
	"slices"
	"strings"

	"github.com/retrymesh/retrymesh/internal/describe"
	"github.com/retrymesh/retrymesh/internal/pattern"
	"github.com/retrymesh/retrymesh/model"
)

func (c *comparison) compareLinks(was, is *model.Caller) {
	pairs := map[string][2]*model.Link{}
	for side, caller := range []*model.Caller{was, is} {
		for i := 0; caller != nil && i < len(caller.Links); i++ {
			link := caller.Links[i]
			pair := pairs[link.Callee.Name]
			pair[side] = link
			pairs[link.Callee.Name] = pair
		}
	}
	for _, callee := range slices.Sorted(maps.Keys(pairs)) {
		c.compareLink(pairs[callee][0], pairs[callee][1])
	}
}

func (c *comparison) compareLink(was, is *model.Link) {
	for i := 0; is != nil && i < len(is.Hops); i++ {
		c.compareHop(counterpart(is.Hops[i], was), is.Hops[i], is.Hops[i].Route)
	}
	for i := 0; was != nil && i < len(was.Hops); i++ {
		// A route that is gone leaves its requests to another, which may treat them differently.
		old := was.Hops[i]
		if heir := counterpart(old, is); heir == nil || counterpart(heir, was) != old {
			c.compareHop(old, heir, old.Route)
		}
	}
	if was == nil || is == nil {
		return
	}
	shared := differences(describe.Link(was), describe.Link(is), func(name string) bool {
		return was.MayRetry() != is.MayRetry() && strings.HasPrefix(name, "retry_budget.")
	})
	if len(shared) > 0 {
		c.Calls = append(c.Calls, Call{Kind: Altered, Caller: is.Caller.Name, Callee: is.Callee.Name, Settings: shared, Untouched: c.untouched})
	}
}

// counterpart returns the hop of the other policy's link that carries the same requests as hop, or nil.
// That is the one on the route of the same name or, if there is none, on the route that matches them.
func counterpart(hop *model.Hop, other *model.Link) *model.Hop {
	if other == nil {
		return nil
	}
	if named := other.Callee.Route(hop.Route.Name); named != nil {
		return other.Hop(named)
	}
	for _, match := range other.Callee.Matches {
		if pattern.Covers(match.Pattern, hop.Route.Patterns[0]) {
			return other.Hop(match.Route)
		}
	}
	return other.Hop(other.Callee.CatchAll())
}

// compareHop records what happens to the requests of one route, which is that of one of the hops.
func (c *comparison) compareHop(was, is *model.Hop, requests *model.Route) {
	either := was
	if is != nil {
		either = is
	}
	call := Call{Kind: Altered, Caller: either.Caller.Name, Callee: either.Callee.Name, Route: requests.Name, Untouched: c.untouched}
	switch {
	case was == nil:
		call.Kind = Added
		for _, f := range outcome(is) {
			call.Settings = append(call.Settings, Setting{Name: f.Name, New: f.Value})
		}
	case is == nil:
		call.Kind = Removed
		for _, f := range outcome(was) {
			call.Settings = append(call.Settings, Setting{Name: f.Name, Old: f.Value})
		}
	default:
		was, is = carrying(was, requests), carrying(is, requests)
		flipped := entitlement(was) != entitlement(is)
		call.Settings = differences(append(outcome(was), describe.Hop(was)...), append(outcome(is), describe.Hop(is)...), func(name string) bool {
			return name == "retry.attempts" || flipped && strings.HasPrefix(name, "retr") || name == "retried requests" && was.Route.Name != is.Route.Name
		})
		if flipped {
			call.Kind = map[bool]Kind{false: LostRetries, true: GainedRetries}[entitlement(is) > entitlement(was)]
			call.Reason, call.ReasonAt = describe.Reason(c.after, is), describe.ReasonPos(c.after, is)
		}
	}
	if len(call.Settings) > 0 {
		c.Calls = append(c.Calls, call)
	}
}

// entitlement ranks a hop's right to retry: none, once by provenance, or as the owner.
func entitlement(hop *model.Hop) int {
	if hop.Retries() {
		return 2
	}
	return hop.MostAttempts() - 1
}

// carrying is a hop as the requests of some route find it: one that retries does not repeat those that are unsafe on it.
func carrying(hop *model.Hop, requests *model.Route) *model.Hop {
	safe := func(p model.Pattern) bool { return hop.Route.Safety(hop.Callee.Protocol, p.Method) != model.NeverSafe }
	if hop.MostAttempts() == 1 || hop.Route.Name == requests.Name || slices.ContainsFunc(requests.Patterns, safe) {
		return hop
	}
	unsafe := *hop
	unsafe.Role, unsafe.Attempts, unsafe.Provenance.SecondChance = model.NothingSafe, 1, false
	// With second chances on the path, the amplification is no plain product, and stays as an upper bound.
	if unsafe.Amplification != model.Unbounded && hop.IfCountLost == hop.Amplification {
		unsafe.Amplification /= model.Factor(hop.Attempts)
		unsafe.IfCountLost = unsafe.Amplification
	}
	return &unsafe
}
