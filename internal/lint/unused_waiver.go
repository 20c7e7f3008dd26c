package lint

import (
	"github.com/retrymesh/retrymesh/internal/diag"
	"github.com/retrymesh/retrymesh/model"
)

// CodeUnusedWaiver is the one finding that rests on the absence of others, and so on the whole mesh.
const CodeUnusedWaiver = "unused-waiver"

// unusedWaiver is a function because its check reads the list of rules that holds it.
func unusedWaiver() Rule {
	return Rule{Code: CodeUnusedWaiver, Severity: diag.Warning, check: checkUnusedWaiver}
}

func checkUnusedWaiver(_ *model.Plan, r *reporter) {
	waivable := map[string]bool{}
	for _, rule := range Rules() {
		waivable[rule.Code] = rule.Waivable
	}
	for _, waiver := range r.waivers {
		if waivable[waiver.Code] && !r.used[waiver] {
			r.report(waiver.At, nil, "this waives nothing: no %s finding passes through here", waiver.Code).
				Helpf("Remove it, or it will hide the next such finding. If the fault is still reported, move it onto that path.")
		}
	}
}
