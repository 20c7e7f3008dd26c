package report

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/retrymesh/retrymesh/internal/describe"
	"github.com/retrymesh/retrymesh/model"
)

// ExplainText writes a line for each hop, and then each dependency's settings and the line that each came from.
func ExplainText(out io.Writer, e Explanation) error {
	buffer := bufio.NewWriter(out)
	w, p := tabwriter.NewWriter(buffer, 0, 0, 2, ' ', 0), painterFor(out)
	fmt.Fprintln(w, "HOP\tATTEMPTS\tAMPLIFICATION\tTIMEOUT\tWHY")
	for link := range e.links() {
		for _, hop := range link.Hops {
			attempts, why := strconv.Itoa(hop.Attempts), describe.Reason(e.Plan, hop)
			if hop.Provenance.SecondChance {
				attempts += "+1"
			}
			if hop.Retries() {
				why = p.paint(green, "owner: ") + why
			}
			fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s\n", hop, attempts, bounds(hop.Amplification, hop.IfCountLost), describe.Duration(hop.Time.Timeout), why)
		}
	}
	mesh := e.Plan.Mesh
	fmt.Fprintf(w, "\nworst amplification %s, limit %d; retry_owner %s\n", e.Plan.MaxAmplification(), mesh.MaxAmplification.Value, mesh.RetryOwner.Value)
	if lost := e.Plan.MaxIfCountLost(); lost > e.Plan.MaxAmplification() {
		fmt.Fprintf(w, "%s if services drop the retry count that provenance relies on\n", lost)
	}

	for link := range e.links() {
		fmt.Fprintf(w, "\n%s%s\n", p.paint(bold, link.Caller.Name+" -> "+link.Callee.Name), cited(link.Dependency.At))
		for _, hop := range link.Hops {
			writeHop(w, e.Plan, hop)
		}
		if shared := describe.Link(link); len(shared) > 0 {
			fmt.Fprintln(w, "  every route, for each proxy")
			writeFacts(w, shared)
		}
		if totals := describe.Fleet(link); len(totals) > 0 {
			fmt.Fprintf(w, "  fleet-wide%s\n", cited(link.Caller.Replicas.At))
			writeTotals(w, totals)
		}
	}
	for callee, totals := range e.loads() {
		fmt.Fprintf(w, "\n%s\n", p.paint(bold, "requests at once into "+callee.Name+", fleet-wide"))
		writeTotals(w, totals)
	}
	_ = w.Flush() // the buffer keeps any error
	return buffer.Flush()
}

func writeHop(w io.Writer, plan *model.Plan, hop *model.Hop) {
	fmt.Fprintf(w, "  route %s\n    %s: %s%s\n", hop.Route.Name, describe.Retries(hop), describe.Reason(plan, hop), cited(describe.ReasonPos(plan, hop)))
	switch terms := describe.Timeout(hop); len(terms) {
	case 0:
		fmt.Fprintf(w, "    no timeout: %s\n", describe.TimeoutReason(hop))
	case 1:
		fmt.Fprintf(w, "    timeout %s: %s%s\n", hop.Time.Timeout, terms[0].Name, cited(terms[0].At))
	default:
		fmt.Fprintf(w, "    timeout %s, which is what remains:\n", hop.Time.Timeout)
		for _, term := range terms {
			fmt.Fprintf(w, "    %9s  %s%s\n", term.Value, term.Name, cited(term.At))
		}
	}
	writeFacts(w, describe.Hop(hop))
}

// writeFacts gives a line to each setting that somebody wrote, and runs the rest together.
func writeFacts(w io.Writer, facts []describe.Fact) {
	const lineWidth = 110
	var builtIn []string
	for _, f := range facts {
		text := f.Name + " " + f.Value
		switch last := len(builtIn) - 1; {
		case !f.At.IsZero():
			fmt.Fprintf(w, "    %s\t%s\t%s\n", f.Name, f.Value, printable(f.At.String()))
		case last >= 0 && len(builtIn[last])+len(text) < lineWidth-len("    built-in: ; "):
			builtIn[last] += "; " + text
		default:
			builtIn = append(builtIn, text)
		}
	}
	if len(builtIn) > 0 {
		fmt.Fprintf(w, "    built-in: %s\n", strings.Join(builtIn, ";\n              "))
	}
}

func writeTotals(w io.Writer, totals []describe.Total) {
	for _, total := range totals {
		fmt.Fprintf(w, "    %s\t%d\t%s\n", total.Setting, total.N, total.Sum)
	}
}

func cited(at model.Pos) string {
	if at.IsZero() {
		return ""
	}
	return " (" + printable(at.String()) + ")"
}

// bounds gives an amplification, and the one if the retry count is lost where that is larger.
func bounds(kept, lost model.Factor) string {
	if lost > kept {
		return factor(kept) + " (" + factor(lost) + " if the count is lost)"
	}
	return factor(kept)
}

func factor(f model.Factor) string {
	if f == model.Unbounded {
		return f.String()
	}
	return f.String() + "x"
}
