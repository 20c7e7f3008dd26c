package report

import (
	"bufio"
	"fmt"
	"io"

	"github.com/retrymesh/retrymesh/internal/change"
)

// DiffText writes what a change does, the gravest first.
func DiffText(out io.Writer, d *change.Diff) error {
	w, p := bufio.NewWriter(out), painterFor(out)
	if d.IsEmpty() {
		fmt.Fprintln(w, noChange)
		return w.Flush()
	}
	fmt.Fprintln(w, headline(d))
	section := func(heading string, colour style, entries int) {
		if entries > 0 {
			fmt.Fprintf(w, "\n%s\n", p.paint(colour, heading))
		}
	}
	colours := []style{change.LostRetries: red, change.GainedRetries: green, change.Altered: bold, change.Added: bold, change.Removed: bold}
	for kind, heading := range headings {
		calls := d.Of(change.Kind(kind))
		section(heading, colours[kind], len(calls))
		for _, call := range calls {
			fmt.Fprint(w, "  ", call)
			if call.Untouched {
				fmt.Fprint(w, "  ", p.paint(yellow, "["+call.Caller+"'s file did not change]"))
			}
			fmt.Fprintln(w)
			for _, s := range call.Settings {
				fmt.Fprintf(w, "    %s: %s\n", s.Name, s)
			}
			if call.Reason != "" {
				fmt.Fprintf(w, "    because %s%s\n", call.Reason, cited(call.ReasonAt))
			}
		}
	}
	section("New findings", yellow, len(d.Findings))
	for _, finding := range d.Findings {
		fmt.Fprintf(w, "  %s[%s]: %s%s\n", status(finding), finding.Code, printable(finding.Summary), cited(finding.At))
		if finding.Waiver != nil {
			fmt.Fprintf(w, "    accepted: %s\n", printable(finding.Waiver.Reason))
		}
	}
	section("Proxies that get new config", bold, len(d.Proxies))
	for _, proxy := range d.Proxies {
		fmt.Fprintf(w, "  %s: %s\n", proxy.Service, proxyRemark(proxy))
	}
	return w.Flush()
}
