package lint

import (
	"github.com/retrymesh/retrymesh/internal/diag"
	"github.com/retrymesh/retrymesh/model"
)

var stackedRetries = Rule{Code: model.CodeStackedRetries, Severity: diag.Warning, Waivable: true, check: checkStackedRetries}

func checkStackedRetries(plan *model.Plan, r *reporter) {
	r.useWaiversAbove(plan, func(hop *model.Hop) bool {
		return hop.Amplification > model.Factor(max(hop.Attempts, hop.AppAttempts.Or(1)))
	})
	for _, path := range plan.Stacked {
		finding := r.onPath(blame(path), path, "application retries stack on other retries: %s requests at %s",
			arithmetic(path), path[len(path)-1].Callee.Name).
			Helpf("The mesh cannot switch off retries that code makes. Take them out of the code and remove app_attempts, or set attempts = 1 on the other hop.")
		noteRetrying(finding, path)
	}
}
