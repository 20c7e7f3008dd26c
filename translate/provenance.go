package translate

import (
	"math"
	"slices"

	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"

	"github.com/retrymesh/retrymesh/model"
)

// usesProvenance reports whether any of a proxy's hops has a part in it. The others are sent none of its code.
func usesProvenance(caller *model.Caller) bool {
	return caller.Envoy != model.TooOld && slices.ContainsFunc(caller.Links, func(link *model.Link) bool {
		return slices.ContainsFunc(link.Hops, func(hop *model.Hop) bool { return hop.Provenance.Counts })
	})
}

// countAllows returns what a request must carry for a hop to retry it, and whether any can.
// One that does not falls to the next rule, which re-dials like any hop with no retries.
func (b *builder) countAllows(hop *model.Hop) (conditions []*routev3.HeaderMatcher, possible bool) {
	p := hop.Provenance
	switch {
	case !b.provenance || !p.Counts:
		return nil, hop.Retries()
	case !hop.Retries() && !p.SecondChance:
		return nil, false
	case b.proxy.Edge: // an outsider's count is dropped
		return nil, hop.Retries() || p.StartsCount
	case hop.Retries() || p.StartsCount:
		return []*routev3.HeaderMatcher{not(headerWithin(retriesHeader, 1, math.MaxInt64))}, true
	}
	return []*routev3.HeaderMatcher{headerIs(retriesHeader, exact("0"))}, true
}

func (r rule) counts() bool { return r.hop != nil && r.hop.Provenance.Counts }

// withProvenance adds what lua/provenance.lua needs, in either script.
func (r rule) withProvenance(s settings) settings {
	if !r.counts() {
		return s
	}
	p, caller, callee := r.hop.Provenance, r.link.Caller, r.link.Callee
	promised := caller.HasProvenance() || callee.HasProvenance()
	return s.withFlag("provenance", true).
		withFlag("edge", caller.Proxy.Edge).
		withFlag("starts_count", p.StartsCount).
		withFlag("expects_count", promised && !caller.Proxy.Edge).
		withFlag("trusts_marks", callee.HasProvenance()).
		withFlag("stamps", promised && !caller.Proxy.Edge).
		withFlag("entitled", r.retries).
		withFlag("second_chance", r.retries && p.SecondChance).
		withFlag("owner_above", r.hop.Role == model.OwnerAbove)
}

// LostContext counts, by the tag "reason", the calls on which a count or a mark was missing or unusable.
const LostContext = "lost_context"

var provenanceCounters = []counter{
	{name: LostContext, when: stateHas("lost_count"), tag: "reason", value: stateValue("lost_count")},
	{name: LostContext, when: stateHas("lost_mark"), tag: "reason", value: stateValue("lost_mark")},
}
