package lint

import (
	"github.com/retrymesh/retrymesh/internal/diag"
	"github.com/retrymesh/retrymesh/model"
)

var fractionalPercent = Rule{Code: "fractional-percent", Severity: diag.Warning, Waivable: true, check: checkFractionalPercent}

func checkFractionalPercent(plan *model.Plan, r *reporter) {
	check := func(call model.Call, waivers ...model.Waivers) {
		if percent := call.Budget.Percent.Or(0); percent > 0 && percent < 1 {
			r.report(call.Budget.Percent.At, waivers, "percent = %g means %[1]g%%: one retry for every %.0f calls", percent, 100/percent).
				Helpf("The unit is percent, not a fraction. For %.6g%%, write percent = %.6[1]g.", 100*percent)
		}
	}
	var anywhere []model.Waivers // defaults is on every path
	for _, s := range plan.Mesh.Services {
		anywhere = append(anywhere, s.Accept)
		check(s.Callers, s.Accept)
		for _, d := range s.Dependencies {
			anywhere = append(anywhere, d.Accept)
			check(d.Call, d.Accept, s.Accept, d.Callee.Accept)
		}
	}
	check(plan.Mesh.Defaults, anywhere...)
}
