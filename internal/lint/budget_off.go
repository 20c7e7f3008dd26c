package lint

import (
	"github.com/retrymesh/retrymesh/internal/diag"
	"github.com/retrymesh/retrymesh/model"
)

var budgetOff = Rule{Code: "budget-off", Severity: diag.Warning, Waivable: true, check: checkBudgetOff}

func checkBudgetOff(plan *model.Plan, r *reporter) {
	for hop := range plan.Hops() {
		enabled, path := hop.Call.Budget.Enabled, model.Path{hop}
		if !hop.Retries() || enabled.Value || !r.isNew(enabled.At, path) {
			continue
		}
		r.onPath(enabled.At, path, "%s owns retries and has no budget", hop).
			Notef(ownershipPos(hop), "it makes %d attempts", hop.Attempts).
			Helpf("When %s fails, its load from %s grows %d times over. Remove enabled = false; if the budget is too tight, raise percent or burst.",
				hop.Callee.Name, hop.Caller.Name, hop.Attempts)
	}
}
