package lint

import (
	"github.com/retrymesh/retrymesh/internal/diag"
	"github.com/retrymesh/retrymesh/model"
)

var timeoutInversion = Rule{Code: "timeout-inversion", Severity: diag.Warning, Waivable: true, check: checkTimeoutInversion}

func checkTimeoutInversion(plan *model.Plan, r *reporter) {
	for hop := range plan.Hops() {
		t := hop.Time
		if t.Limit == nil || t.Timeout <= t.Available.Time || !r.isNew(t.Limit.At, timePath(hop)) {
			continue
		}
		finding := r.onPath(t.Limit.At, timePath(hop), "%s waits %s for %s, but has only %s",
			hop.Caller.Name, t.Timeout, hop.Callee.Name, max(t.Available.Time, 0)).
			Helpf("%s would go on working for a caller that has left. Shorten this timeout, or remove it to get what is available.", hop.Callee.Name)
		noteAvailable(finding, hop)
	}
}
