package report

import (
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/retrymesh/retrymesh/model"
)

// ExplainText writes each dependency's hops, with their settings and the line that each came from.
func ExplainText(out io.Writer, e Explanation) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for link := range e.links() {
		fmt.Fprintf(w, "%s -> %s  (%s)\n", link.Caller.Name, link.Callee.Name, link.Dependency.At)
		writeFacts(w, "  ", linkFacts(link))
		for _, hop := range link.Hops {
			verdict, timeout := "no retries", "none"
			if hop.Retries() {
				verdict = fmt.Sprintf("owner, %d attempts", hop.Attempts)
			}
			if hop.Time.Timeout != model.Unlimited {
				timeout = hop.Time.Timeout.String()
			}
			fmt.Fprintf(w, "  route %s\n    %s: %s\n    timeout %s: %s\n    amplification %s\n",
				hop.Route.Name, verdict, hop.Reason(), timeout, timeoutReason(hop), hop.Amplification)
			writeFacts(w, "    ", hopFacts(hop))
		}
		fmt.Fprintln(w)
	}
	mesh := e.Plan.Mesh
	fmt.Fprintf(w, "worst amplification %s, limit %d; retry_owner %s\n", e.Plan.MaxAmplification(), mesh.MaxAmplification.Value, mesh.RetryOwner.Value)
	return w.Flush()
}

func writeFacts(w io.Writer, indent string, list facts) {
	for _, f := range list {
		fmt.Fprintf(w, "%s%s\t%s\t%s\n", indent, f.name, f.value, f.at)
	}
}
