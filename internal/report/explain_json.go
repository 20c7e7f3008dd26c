package report

import (
	"io"
	"slices"
	"time"

	"github.com/retrymesh/retrymesh/internal/describe"
	"github.com/retrymesh/retrymesh/model"
)

type jsonExplanation struct {
	MaxAmplification   *model.Factor   `json:"max_amplification"` // null if unbounded
	MaxIfCountLost     *model.Factor   `json:"max_amplification_if_count_lost"`
	AmplificationLimit int             `json:"amplification_limit"`
	RetryOwner         model.OwnerMode `json:"retry_owner"`
	Hops               []jsonHop       `json:"hops"`
	Fleets             []jsonFleet     `json:"fleets"`
}

type jsonHop struct {
	Caller          string                 `json:"caller"`
	Callee          string                 `json:"callee"`
	Route           string                 `json:"route"`
	Owner           bool                   `json:"owner"`
	Attempts        int                    `json:"attempts"`
	Amplification   *model.Factor          `json:"amplification"`
	TimeoutMS       *int64                 `json:"timeout_ms"`
	TryMS           *int64                 `json:"try_ms"`
	Reason          string                 `json:"reason"`
	TimeoutReason   string                 `json:"timeout_reason"`
	IfCountLost     *model.Factor          `json:"amplification_if_count_lost"`
	ProvenanceRetry bool                   `json:"provenance_retry"`
	File            string                 `json:"file"`
	Line            int                    `json:"line"`
	Settings        map[string]jsonSetting `json:"settings"`
}

type jsonFleet struct {
	Caller  string `json:"caller,omitempty"` // absent for a total over all callers
	Callee  string `json:"callee"`
	Setting string `json:"setting"`
	Total   int    `json:"total"`
}

type jsonSetting struct {
	Value string `json:"value"`
	File  string `json:"file,omitempty"` // absent for a built-in value
	Line  int    `json:"line,omitempty"`
}

// ExplainJSON writes the plan for a program.
func ExplainJSON(w io.Writer, e Explanation) error {
	out := jsonExplanation{
		MaxAmplification:   bounded(e.Plan.MaxAmplification()),
		MaxIfCountLost:     bounded(e.Plan.MaxIfCountLost()),
		AmplificationLimit: e.Plan.Mesh.MaxAmplification.Value,
		RetryOwner:         e.Plan.Mesh.RetryOwner.Value,
		Hops:               []jsonHop{},
		Fleets:             []jsonFleet{},
	}
	for link := range e.links() {
		for _, total := range describe.Fleet(link) {
			out.Fleets = append(out.Fleets, jsonFleet{link.Caller.Name, link.Callee.Name, total.Setting, total.N})
		}
		shared := describe.Link(link)
		for _, hop := range link.Hops {
			settings := map[string]jsonSetting{}
			for _, f := range slices.Concat(shared, describe.Hop(hop)) {
				settings[f.Name] = jsonSetting{f.Value, f.At.File, f.At.Line}
			}
			out.Hops = append(out.Hops, jsonHop{
				Caller: hop.Caller.Name, Callee: hop.Callee.Name, Route: hop.Route.Name,
				Owner: hop.Role.Owns(), Attempts: hop.Attempts, Amplification: bounded(hop.Amplification),
				IfCountLost: bounded(hop.IfCountLost), ProvenanceRetry: hop.Provenance.SecondChance,
				TimeoutMS: milliseconds(hop.Time.Timeout), TryMS: milliseconds(hop.Time.Try),
				Reason: describe.Reason(e.Plan, hop), TimeoutReason: describe.TimeoutReason(hop),
				File: hop.Pos().File, Line: hop.Pos().Line, Settings: settings,
			})
		}
	}
	for callee, totals := range e.loads() {
		for _, total := range totals {
			out.Fleets = append(out.Fleets, jsonFleet{"", callee.Name, total.Setting, total.N})
		}
	}
	return writeJSON(w, out)
}

func bounded(f model.Factor) *model.Factor {
	if f == model.Unbounded {
		return nil
	}
	return &f
}

func milliseconds(d time.Duration) *int64 {
	if d == model.Unlimited {
		return nil
	}
	return new(d.Milliseconds())
}
