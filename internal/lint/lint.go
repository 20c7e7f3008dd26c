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

// Rules returns every rule.
func Rules() []Rule {
	return []Rule{
		ambiguousRoute,
		amplification,
		conflictingSettings,
		hostClash,
		invalidOwner,
		invalidWaiver(),
		multipleOwners,
		noTimeLeft,
		portClash,
		stackedRetries,
		timeoutInversion,
		tryTooLong,
	}
}

// Check runs every rule. Waived findings are kept, and marked.
func Check(plan *model.Plan) diag.List {
	var findings diag.List
	for _, rule := range Rules() {
		rule.check(plan, &reporter{rule: rule, findings: &findings, seen: map[repeat]bool{}})
	}
	return findings
}

// reporter collects the findings of one rule.
type reporter struct {
	rule     Rule
	findings *diag.List
	seen     map[repeat]bool
}

type repeat struct {
	at         model.Pos
	dependency *model.Dependency
	waived     bool
}

// report records a finding that the first of waivers to name the rule covers.
func (r *reporter) report(at model.Pos, waivers []model.Waivers, format string, args ...any) *diag.Diagnostic {
	finding := r.findings.Add(diag.Errorf(r.rule.Code, at, format, args...))
	finding.Severity = r.rule.Severity
	for _, candidates := range waivers {
		if r.rule.Waivable && finding.Waiver == nil {
			finding.Waiver = candidates.For(r.rule.Code)
		}
	}
	return finding
}

// onPath records a finding that a waiver anywhere on path covers.
func (r *reporter) onPath(at model.Pos, path model.Path, format string, args ...any) *diag.Diagnostic {
	finding := r.report(at, nil, format, args...)
	finding.Path = path
	if r.rule.Waivable {
		finding.Waiver = path.Waiver(r.rule.Code)
	}
	return finding
}

// isNew reports whether the line at has yet to be blamed for the dependency at
// the end of path. One line often governs several routes, and is mended once.
func (r *reporter) isNew(at model.Pos, path model.Path) bool {
	key := repeat{at, path[len(path)-1].Dependency, r.rule.Waivable && path.Waiver(r.rule.Code) != nil}
	seen := r.seen[key]
	r.seen[key] = true
	return !seen
}
