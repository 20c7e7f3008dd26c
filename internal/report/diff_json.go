package report

import (
	"io"

	"github.com/retrymesh/retrymesh/internal/change"
	"github.com/retrymesh/retrymesh/model"
)

type jsonDiff struct {
	Changed          bool          `json:"changed"`
	OldAmplification *model.Factor `json:"old_max_amplification"`
	NewAmplification *model.Factor `json:"new_max_amplification"`
	OldIfCountLost   *model.Factor `json:"old_max_amplification_if_count_lost"`
	NewIfCountLost   *model.Factor `json:"new_max_amplification_if_count_lost"`
	Calls            []jsonCall    `json:"calls"`
	Findings         []jsonFinding `json:"new_findings"`
	Proxies          []jsonProxy   `json:"proxies"`
}

type jsonCall struct {
	Change    string           `json:"change"`
	Caller    string           `json:"caller"`
	Callee    string           `json:"callee"`
	Route     string           `json:"route,omitempty"` // absent for what all routes share
	Settings  []change.Setting `json:"settings"`
	Reason    string           `json:"reason,omitempty"`
	Untouched bool             `json:"file_unchanged"`
}

type jsonProxy struct {
	Service   string   `json:"service"`
	Parts     []string `json:"parts"`
	Untouched bool     `json:"file_unchanged"`
}

// DiffJSON writes what a change does for a program.
func DiffJSON(w io.Writer, d *change.Diff) error {
	out := jsonDiff{
		!d.IsEmpty(), bounded(d.OldAmplification), bounded(d.NewAmplification), bounded(d.OldIfCountLost), bounded(d.NewIfCountLost),
		[]jsonCall{}, []jsonFinding{}, []jsonProxy{},
	}
	for _, c := range d.Calls {
		out.Calls = append(out.Calls, jsonCall{c.Kind.String(), c.Caller, c.Callee, c.Route, c.Settings, c.Reason, c.Untouched})
	}
	for _, finding := range d.Findings {
		out.Findings = append(out.Findings, newJSONFinding(finding))
	}
	for _, p := range d.Proxies {
		out.Proxies = append(out.Proxies, jsonProxy(p))
	}
	return writeJSON(w, out)
}
