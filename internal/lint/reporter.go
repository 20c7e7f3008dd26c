package lint

import (
	"cmp"

	"github.com/retrymesh/retrymesh/internal/diag"
	"github.com/retrymesh/retrymesh/model"
)

// reporter collects the findings of one rule.
type reporter struct {
	rule     Rule
	findings *diag.List
	seen     map[repeat]bool
	used     map[*model.Waiver]bool // shared by all rules
	waivers  model.Waivers          // all in the mesh
}

type repeat struct {
	at      model.Pos
	subject any
	waived  bool
}

// report records a finding that the first of waivers to name the rule covers.
func (r *reporter) report(at model.Pos, waivers []model.Waivers, format string, args ...any) *diag.Diagnostic {
	finding := r.findings.Add(diag.Errorf(r.rule.Code, at, format, args...))
	finding.Severity, finding.Waiver = r.rule.Severity, r.waiverAmong(waivers)
	return finding
}

// onPath records a finding that a waiver anywhere on path covers.
func (r *reporter) onPath(at model.Pos, path model.Path, format string, args ...any) *diag.Diagnostic {
	finding := r.report(at, nil, format, args...)
	finding.Path, finding.Waiver = path, r.waiver(path)
	return finding
}

// isNew reports whether the line at has yet to be blamed for the dependency at
// the end of path. One line often governs several routes, and is mended once.
func (r *reporter) isNew(at model.Pos, path model.Path) bool {
	return r.isNewFor(path[len(path)-1].Dependency, at, path)
}

// isNewFor is isNew for a line that is blamed once for each subject, or just once if that is nil.
func (r *reporter) isNewFor(subject any, at model.Pos, path model.Path) bool {
	key := repeat{at, subject, r.waiver(path) != nil}
	seen := r.seen[key]
	r.seen[key] = true
	return !seen
}

// waiver returns the first waiver of the rule on some hops, and counts them all as used.
func (r *reporter) waiver(hops model.Path) (first *model.Waiver) {
	if len(r.waivers) == 0 {
		return nil
	}
	for _, hop := range hops {
		waivers := hop.Waivers()
		first = cmp.Or(first, r.waiverAmong(waivers[:]))
	}
	return first
}

func (r *reporter) waiverAmong(waivers []model.Waivers) (first *model.Waiver) {
	for _, candidates := range waivers {
		if w := candidates.For(r.rule.Code); w != nil && r.rule.Waivable {
			first, r.used[w] = cmp.Or(first, w), true
		}
	}
	return first
}

// useWaiversAbove counts as used the waivers on any path that ends in a retrying hop that offends.
// Analysis keeps only the worst such paths, and a waiver on another is needed all the same.
func (r *reporter) useWaiversAbove(plan *model.Plan, offends func(*model.Hop) bool) {
	if r.waivers.For(r.rule.Code) == nil {
		return
	}
	r.waiver(atOrAbove(plan, func(hop *model.Hop) bool {
		return (hop.OwnAttempts() > 1 || hop.Provenance.SecondChance) && offends(hop)
	}))
}
