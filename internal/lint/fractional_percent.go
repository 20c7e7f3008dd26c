package lint

import (
	"github.com/retrymesh/retrymesh/internal/diag"
	"github.com/retrymesh/retrymesh/model"
)

var fractionalPercent = Rule{Code: "fractional-percent", Severity: diag.Warning, Waivable: true, check: checkFractionalPercent}

func checkFractionalPercent(plan *model.Plan, r *reporter) {
	check := func(budget model.Budget, waivers ...model.Waivers) {
		if percent := budget.Percent.Or(0); percent > 0 && percent < 1 {
			r.report(budget.Percent.At, waivers, "percent = %g means %[1]g%%: one retry for every %.0f calls", percent, 100/percent).
				Helpf("The unit is percent, not a fraction. For %.6g%%, write percent = %.6[1]g.", 100*percent)
		}
	}
	for _, s := range plan.Mesh.Services {
		check(s.Callers.Budget, s.Accept)
		for _, d := range s.Dependencies {
			check(d.Call.Budget, d.Accept, s.Accept, d.Callee.Accept)
		}
	}
	check(plan.Mesh.Defaults.Budget, r.waivers) // defaults is on every path
}
