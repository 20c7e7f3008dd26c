// Package diag is the one type in which faults in a policy are reported.
package diag

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/retrymesh/retrymesh/model"
)

// Severity says whether a finding stops a policy from being served.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Diagnostic is one finding.
type Diagnostic struct {
	Code     string // stable: programs and accept attributes name it
	Severity Severity
	Summary  string // what is wrong, in a line
	Help     string // why it matters and how to mend it
	At       model.Pos
	Label    string // what the text at At contributes, if that needs saying
	Related  []Note
	Path     model.Path    // the hops concerned, top first
	Waiver   *model.Waiver // set if an accept attribute covers it
}

// Note is another place that is involved in a finding.
type Note struct {
	At   model.Pos
	Text string
}

// Errorf starts an error.
func Errorf(code string, at model.Pos, format string, args ...any) *Diagnostic {
	return &Diagnostic{Code: code, Severity: Error, At: at, Summary: fmt.Sprintf(format, args...)}
}

// Helpf says how to mend the fault.
func (d *Diagnostic) Helpf(format string, args ...any) *Diagnostic {
	d.Help = fmt.Sprintf(format, args...)
	return d
}

// Notef points at another line that is involved. Built-in values have none, and are left out.
func (d *Diagnostic) Notef(at model.Pos, format string, args ...any) *Diagnostic {
	text := fmt.Sprintf(format, args...)
	switch {
	case at.IsZero():
	case at == d.At && d.Label == "":
		d.Label = text
	default:
		d.Related = append(d.Related, Note{At: at, Text: text})
	}
	return d
}

// String is the finding on one line, for logs.
func (d *Diagnostic) String() string {
	return fmt.Sprintf("%s: %s[%s]: %s", d.At, d.Severity, d.Code, d.Summary)
}

// List is the findings of one run.
type List []*Diagnostic

// Add appends d and returns it, so that the caller can go on describing it.
func (l *List) Add(d *Diagnostic) *Diagnostic {
	*l = append(*l, d)
	return d
}

// Sorted orders the list in place by position, and drops repeats.
func (l List) Sorted() List {
	order := func(a, b *Diagnostic) int {
		return cmp.Or(a.At.Compare(b.At), cmp.Compare(a.Code, b.Code), cmp.Compare(a.Summary, b.Summary))
	}
	slices.SortStableFunc(l, order)
	return slices.CompactFunc(l, func(a, b *Diagnostic) bool { return order(a, b) == 0 && a.Waiver == b.Waiver })
}

// Unwaived returns the findings of one severity that no accept attribute covers.
func (l List) Unwaived(severity Severity) List {
	var found List
	for _, d := range l {
		if d.Severity == severity && d.Waiver == nil {
			found = append(found, d)
		}
	}
	return found
}

// HasErrors reports whether the policy must be refused.
func (l List) HasErrors() bool { return len(l.Unwaived(Error)) > 0 }
