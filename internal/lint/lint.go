// Package lint judges a plan. Each rule has a file, named after its code.
package lint

import (
	"github.com/retrymesh/retrymesh/internal/diag"
	"github.com/retrymesh/retrymesh/model"
)

// Rule is one kind of finding.
type Rule struct {
	Code     string
	Severity diag.Severity
	Waivable bool
	check    func(*model.Plan, *reporter)
}

// Rules returns every rule, in the order in which they run.
func Rules() []Rule {
	return []Rule{
		ambiguousRoute,
		amplification,
		attemptsCannotFit,
		budgetOff,
		coldStartRefused,
		conflictingSettings,
		fractionalPercent,
		hostClash,
		ineffectiveRetry,
		invalidOwner,
		invalidWaiver(),
		multipleOwners,
		neverEjects,
		noTimeLeft,
		portClash,
		provenanceGap,
		retriesOnCycle,
		stackedRetries,
		timeoutInversion,
		tryTooLong,
		unusedWaiver(), // last, when the others have said which waivers they met
	}
}

// Check runs every rule. Waived findings are kept, and marked.
func Check(plan *model.Plan) diag.List {
	var findings diag.List
	used, waivers := map[*model.Waiver]bool{}, waiversOf(plan.Mesh)
	for _, rule := range Rules() {
		rule.check(plan, &reporter{rule: rule, findings: &findings, seen: map[repeat]bool{}, used: used, waivers: waivers})
	}
	return findings
}
