package lint

import (
	"github.com/retrymesh/retrymesh/internal/diag"
	"github.com/retrymesh/retrymesh/model"
)

var conflictingSettings = Rule{Code: "conflicting-settings", Severity: diag.Error, check: checkConflictingSettings}

// Where a more specific layer contradicts a less specific one, the latter gives way; that is no conflict.
func checkConflictingSettings(plan *model.Plan, r *reporter) {
	for link := range plan.Links() {
		budget, breaker := link.Call.Budget, link.Call.Breaker
		if budget.Initial.Or(0) > budget.Burst.Value && budget.Initial.Layer >= budget.Burst.Layer {
			r.report(budget.Initial.At, nil, "initial is %d, but the budget holds %d at most", budget.Initial.Value, budget.Burst.Value).
				Notef(budget.Burst.At, "the most that it can save up").Helpf("Lower initial, or raise burst.")
		}
		if breaker.OpenFor.Layer.ByCaller() && breaker.OpenAfter == nil {
			r.report(breaker.OpenFor.At, nil, "open_for is set, but nothing opens the breaker").
				Helpf("Add open_after, the number of failed calls in a row that opens it.")
		}
		for _, hop := range link.Hops {
			base, longest := hop.Call.Retry.BackoffBase, hop.Call.Retry.BackoffMax
			if longest.On() && longest.Value < base.Value && longest.Layer == base.Layer {
				r.report(longest.At, nil, "the backoff's max, %s, is below its base, %s", longest.Value, base.Value).
					Notef(base.At, "the base").Helpf("Raise max, or lower base.")
			}
		}
	}
}
