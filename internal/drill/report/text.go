package report

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/retrymesh/retrymesh/internal/drill"
	"github.com/retrymesh/retrymesh/internal/drill/measure"
	"github.com/retrymesh/retrymesh/internal/drill/scenario"
	"github.com/retrymesh/retrymesh/internal/drill/verdict"
)

// Text writes a short table for each drill, or one for a whole sweep, and then the checks that need attention.
func Text(out io.Writer, d Drills) error {
	w := bufio.NewWriter(out)
	if d.Sweep {
		writeTable(w, sweepTable(d.Results))
	}
	var noted []string
	for _, result := range d.Results {
		if !d.Sweep {
			fmt.Fprintf(w, "%s\n\n", title(result))
			writeTable(w, phaseTable(result))
			writeLines(w, whatActed(result))
		}
		for _, arm := range result.Arms {
			if d.Trace && arm.Name != scenario.Control && arm.Trace != nil {
				fmt.Fprintf(w, "The costliest request of %s, %s arm:\n", result.Name, arm.Name)
				writeStep(w, arm.Trace, "  ")
				fmt.Fprintln(w)
			}
		}
		writeLines(w, checkLines(result, d.Sweep)...)
		noted = append(noted, result.Notes...)
	}
	writeLines(w, slices.Compact(slices.Sorted(slices.Values(noted)))...)
	fmt.Fprintln(w, d.tally())
	return w.Flush()
}

func title(result *drill.Result) string {
	if result.Description == "" {
		return result.Name
	}
	return result.Name + ": " + result.Description
}

func writeTable(w io.Writer, t table) {
	columns := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, row := range t {
		fmt.Fprintln(columns, strings.Join(row, "\t"))
	}
	_ = columns.Flush() // w keeps its first error
	fmt.Fprintln(w)
}

// writeLines writes a paragraph, if there is anything in it.
func writeLines(w io.Writer, lines ...string) {
	if text := strings.Join(lines, "\n"); text != "" {
		fmt.Fprint(w, text, "\n\n")
	}
}

var marks = map[verdict.Verdict]string{verdict.Pass: "ok  ", verdict.Fail: "FAIL", verdict.None: "--  "}

// checkLines lists the scenario's own expectations, and whatever else did not pass.
func checkLines(result *drill.Result, named bool) (lines []string) {
	for _, check := range result.Checks {
		if check.Verdict == verdict.Pass && check.Source == "" {
			continue
		}
		subject := string(check.Arm)
		if named {
			subject = result.Name + ", " + subject
		}
		line := fmt.Sprintf("%s %s: %s; %s", marks[check.Verdict], subject, check.Name, check.Detail)
		if check.Verdict == verdict.Fail && check.Source != "" {
			line += " (" + check.Source + ")"
		}
		lines = append(lines, line)
	}
	return lines
}

func writeStep(w io.Writer, step *measure.Step, indent string) {
	fmt.Fprintf(w, "%s%s: %s, at %s for %s", indent, step.Hop, step.Result, step.Start, step.Took)
	if step.AllowedBy != "" {
		fmt.Fprintf(w, " [retry allowed by %s]", step.AllowedBy)
	}
	for _, note := range markNotes(step.Marks) {
		fmt.Fprintf(w, " [%s]", note)
	}
	if step.Outcome != "" {
		fmt.Fprintf(w, " [stopped: %s]", step.Outcome)
	}
	fmt.Fprintln(w)
	for _, below := range step.Steps {
		writeStep(w, below, indent+"  ")
	}
}
