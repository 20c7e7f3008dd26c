// Package change compares two policies by what they make the mesh do, wherever and however that is written.
package change

import (
	"bytes"
	"slices"

	"github.com/retrymesh/retrymesh/internal/diag"
	"github.com/retrymesh/retrymesh/internal/load"
	"github.com/retrymesh/retrymesh/model"
)

// Policy is one side of a comparison, which has compiled.
type Policy struct {
	Input    *load.Input
	Plan     *model.Plan
	Findings diag.List
}

// Diff is what a change does.
type Diff struct {
	OldAmplification, NewAmplification model.Factor // the worst of any hop
	OldIfCountLost, NewIfCountLost     model.Factor

	Calls    []Call    // by caller and callee
	Findings diag.List // those that are new, or newly waived or not
	Proxies  []Proxy   // by service
}

// Of returns the calls that changed in one way.
func (d *Diff) Of(kind Kind) []Call {
	return slices.DeleteFunc(slices.Clone(d.Calls), func(c Call) bool { return c.Kind != kind })
}

// IsEmpty reports whether the two policies mean the same.
func (d *Diff) IsEmpty() bool { return len(d.Calls)+len(d.Findings)+len(d.Proxies) == 0 }

// Compare finds what changes from before to after.
func Compare(before, after Policy) *Diff {
	c := comparison{before: before.Plan, after: after.Plan}
	c.OldAmplification, c.NewAmplification = c.before.MaxAmplification(), c.after.MaxAmplification()
	c.OldIfCountLost, c.NewIfCountLost = c.before.MaxIfCountLost(), c.after.MaxIfCountLost()
	c.Findings = newFindings(before.Findings, after.Findings)

	names := slices.Concat(c.before.Mesh.Names(), c.after.Mesh.Names())
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		was, is := c.before.Caller(name), c.after.Caller(name)
		c.untouched = was != nil && is != nil && bytes.Equal(before.Input.Text(was.Service.At.File), after.Input.Text(is.Service.At.File))
		c.compareLinks(was, is)
		if parts := proxyChanges(was, is); len(parts) > 0 {
			c.Proxies = append(c.Proxies, Proxy{name, parts, c.untouched})
		}
	}
	return &c.Diff
}

type comparison struct {
	Diff
	before, after *model.Plan
	untouched     bool // the file of the service at hand is as it was
}

func newFindings(before, after diag.List) diag.List {
	type identity struct {
		code, summary string
		waived        bool
	}
	known := map[identity]int{}
	for _, d := range before {
		known[identity{d.Code, d.Summary, d.Waiver != nil}]++
	}
	return slices.DeleteFunc(slices.Clone(after), func(d *diag.Diagnostic) bool {
		id := identity{d.Code, d.Summary, d.Waiver != nil}
		known[id]--
		return known[id] >= 0
	})
}
