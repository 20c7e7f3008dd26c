package lint

import (
	"slices"

	"github.com/retrymesh/retrymesh/internal/diag"
	"github.com/retrymesh/retrymesh/model"
)

var retriesOnCycle = Rule{Code: "retries-on-cycle", Severity: diag.Warning, Waivable: true, check: checkRetriesOnCycle}

// Cycles that share a hop make one finding: the next run shows what is left of them.
func checkRetriesOnCycle(plan *model.Plan, r *reporter) {
	lost := func(hop *model.Hop) bool {
		retry := hop.Call.Retry
		return hop.Role == model.InCycle && !retry.Owner.Or(false) && // that is invalid-owner
			(retry.Block.Layer.ByCaller() || plan.Mesh.RetryOwner.Value != model.Explicit)
	}
	var told map[*model.Hop]bool
	for hop := range plan.Hops() {
		if told[hop] || !lost(hop) {
			continue
		}
		cycle, tangle := cycleThrough(plan, hop)
		if r.waiver(cycle) != nil {
			tangle = slices.DeleteFunc(tangle, func(other *model.Hop) bool {
				return !slices.ContainsFunc(cycle, func(on *model.Hop) bool { return on.Dependency == other.Dependency })
			})
		}
		r.waiver(tangle)
		if told == nil {
			told = make(map[*model.Hop]bool, len(tangle))
		}
		for _, other := range tangle {
			told[other] = true
		}
		finding := r.onPath(askedAt(hop), cycle, "%s asks for retries and gets none: it is on a cycle", hop).
			Helpf("Retries on a cycle would multiply with each other. %s.", ownerRemedies[model.InCycle])
		for _, other := range cycle[1:min(len(cycle), mostRetryingShown)] {
			if lost(other) {
				finding.Notef(askedAt(other), "%s is on it, and loses its retries too", other)
			} else {
				finding.Notef(other.Pos(), "%s is on it", other)
			}
		}
	}
}

func askedAt(hop *model.Hop) model.Pos {
	if block := hop.Call.Retry.Block; block.Layer.ByCaller() {
		return block.At
	}
	return hop.Pos()
}
