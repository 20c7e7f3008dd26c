package lint

import (
	"github.com/retrymesh/retrymesh/internal/diag"
	"github.com/retrymesh/retrymesh/model"
)

var amplification = Rule{Code: model.CodeAmplification, Severity: diag.Error, Waivable: true, check: checkAmplification}

func checkAmplification(plan *model.Plan, r *reporter) {
	limit := plan.Mesh.MaxAmplification
	r.useWaiversAbove(plan, func(hop *model.Hop) bool { return hop.Amplification > model.Factor(limit.Value) })
	for _, path := range plan.Amplified {
		var finding *diag.Diagnostic
		if path.Product() == model.Unbounded {
			finding = r.onPath(blame(path), path, "application retries on a cycle multiply without bound").
				Helpf("Remove the retries from the code, or use calls and during to show that no request goes round the cycle.")
		} else {
			finding = r.onPath(blame(path), path, "one request can become %s at %s, above the limit of %d",
				arithmetic(path), path[len(path)-1].Callee.Name, limit.Value).
				Helpf(`Lower the attempts, or take the retries out of application code. To live with it, write accept = { amplification = "why" } on this path.`)
		}
		if tally := path.Tally(); tally.SecondChances > 0 && tally.App == 1 {
			finding.Helpf("Provenance adds a retry on each hop that asks. Set attempts = 1 on some, lower the owner's attempts, or raise max_amplification.")
		}
		noteRetrying(finding, path)
		finding.Notef(limit.At, "the limit")
	}
}
