package lint

import (
	"github.com/retrymesh/retrymesh/internal/diag"
	"github.com/retrymesh/retrymesh/model"
)

var multipleOwners = Rule{Code: "multiple-owners", Severity: diag.Error, check: checkMultipleOwners}

func checkMultipleOwners(plan *model.Plan, r *reporter) {
	for _, path := range plan.Contested {
		upper, lower := path[0], path[len(path)-1]
		r.onPath(lower.Call.Retry.Owner.At, path, "two hops on one path own retries: %s requests at %s", arithmetic(path), lower.Callee.Name).
			Notef(lower.Call.Retry.Owner.At, "%s is designated, with %d attempts", lower, lower.Attempts).
			Notef(upper.Call.Retry.Owner.At, "so is %s, with %d", upper, upper.Attempts).
			Helpf("Remove owner = true from one of them, or use calls and during to show that no request passes both.")
	}
}
