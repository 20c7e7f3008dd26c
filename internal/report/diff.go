package report

import (
	"fmt"
	"strings"

	"github.com/retrymesh/retrymesh/internal/change"
	"github.com/retrymesh/retrymesh/internal/diag"
)

const noChange = "No change in behaviour."

// headings are those of a diff's sections, by [change.Kind].
var headings = []string{
	change.LostRetries:   "Loses retries",
	change.GainedRetries: "Gains retries",
	change.Altered:       "Other changes",
	change.Added:         "New calls",
	change.Removed:       "Calls removed",
}

// headline sums a diff up in a sentence or two.
func headline(d *change.Diff) string {
	var parts []string
	if n := len(d.Of(change.LostRetries)); n > 0 {
		parts = append(parts, "Retries lost on "+counted(n, "hop")+".")
	}
	if n := len(d.Of(change.GainedRetries)); n > 0 {
		parts = append(parts, "Retries gained on "+counted(n, "hop")+".")
	}
	if d.OldAmplification == d.NewAmplification {
		parts = append(parts, fmt.Sprintf("Worst amplification stays %s.", factor(d.NewAmplification)))
	} else {
		parts = append(parts, fmt.Sprintf("Worst amplification goes from %s to %s.", factor(d.OldAmplification), factor(d.NewAmplification)))
	}
	if d.NewIfCountLost > d.NewAmplification {
		parts = append(parts, fmt.Sprintf("If the retry count is lost it is %s.", factor(d.NewIfCountLost)))
	}
	return strings.Join(parts, " ")
}

func proxyRemark(p change.Proxy) string {
	remark := strings.Join(p.Parts, ", ")
	if p.Untouched {
		remark += "; its file did not change"
	}
	return remark
}

func status(d *diag.Diagnostic) string {
	if d.Waiver != nil {
		return "waived"
	}
	return string(d.Severity)
}
