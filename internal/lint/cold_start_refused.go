package lint

import (
	"github.com/retrymesh/retrymesh/internal/diag"
	"github.com/retrymesh/retrymesh/model"
)

var coldStartRefused = Rule{Code: "cold-start-refused", Severity: diag.Warning, Waivable: true, check: checkColdStartRefused}

// ordinaryBurst is how many calls at once a proxy should take while it has no connection yet.
const ordinaryBurst = 10

func checkColdStartRefused(plan *model.Plan, r *reporter) {
	for link := range plan.Links() {
		if !link.Caller.Enforcing() || len(link.Hops) == 0 {
			continue
		}
		breaker, path := link.Call.Breaker, link.Hops[:1]
		pending, burst := breaker.MaxPendingRequests, min(breaker.MaxRequests.Or(ordinaryBurst), ordinaryBurst)
		if pending.Or(burst) >= burst || !r.isNewFor(nil, pending.At, path) {
			continue
		}
		finding := r.onPath(pending.At, path, "with no connection open yet, %s refuses all but %d of a burst of calls to %s",
			link.Caller.Name, pending.Value, link.Callee.Name).
			Helpf("A call is pending while its connection is made, so this refuses calls to a healthy service after every start or quiet spell. "+
				"Raise it to %d or more, or remove it and limit load with max_requests.", burst)
		if breaker.MaxRequests.On() {
			finding.Notef(breaker.MaxRequests.At, "this would admit %d", breaker.MaxRequests.Value)
		}
	}
}
