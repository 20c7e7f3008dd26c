// Package report writes the results of drills for people and programs, a file for each format.
package report

import (
	"encoding/json"
	"fmt"
	"io"

	"github.com/retrymesh/retrymesh/internal/drill"
	"github.com/retrymesh/retrymesh/internal/drill/verdict"
)

// Drills is everything that one command ran.
type Drills struct {
	Results []*drill.Result
	Sweep   bool // each is an outage of another service
	Trace   bool // the text is to show the traces
}

// Verdict is the worst of the drills': a failure, or else the lack of a verdict.
func (d Drills) Verdict() verdict.Verdict {
	worst := verdict.Pass
	for _, result := range d.Results {
		if worst != verdict.Fail && result.Verdict != verdict.Pass {
			worst = result.Verdict
		}
	}
	return worst
}

// JSON writes every figure.
func JSON(w io.Writer, d Drills) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(struct {
		Verdict verdict.Verdict `json:"verdict"`
		Drills  []*drill.Result `json:"drills"`
	}{d.Verdict(), d.Results})
}

// tally says how the checks went.
func (d Drills) tally() string {
	checks := map[verdict.Verdict]int{}
	for _, result := range d.Results {
		for _, check := range result.Checks {
			checks[check.Verdict]++
		}
	}
	judged := checks[verdict.Pass] + checks[verdict.Fail]
	switch d.Verdict() {
	case verdict.Fail:
		return fmt.Sprintf("failed: %d of %s", checks[verdict.Fail], counted(judged, "check"))
	case verdict.None:
		return "no verdict: the load did not keep its schedule"
	}
	if checks[verdict.None] > 0 {
		return fmt.Sprintf("passed: %s, %d skipped", counted(judged, "check"), checks[verdict.None])
	}
	return "passed: " + counted(judged, "check")
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
