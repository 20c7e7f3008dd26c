package status

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"
)

// JSON writes a report for programs.
func JSON(out io.Writer, r *Report) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(r)
}

// Text writes a report for people. The answer comes last, where a long list of proxies cannot scroll it away.
func Text(out io.Writer, r *Report) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	if len(r.Proxies) > 0 {
		fmt.Fprintln(w, "SERVICE\tNODE\tENVOY\tCONFIG\tSTATE")
		for _, p := range r.Proxies {
			state := fmt.Sprintf("%s for %s", p.State, between(p.Since, r.At))
			if note := p.Note(); note != "" {
				state += ": " + note
			}
			fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s\n", oneLine(p.Service), oneLine(p.NodeID), p.Envoy, cmp.Or(p.Accepted, "none"), oneLine(state))
		}
		fmt.Fprintln(w)
	}
	for _, n := range r.Notices() {
		fmt.Fprintln(w, oneLine(n.Title))
		for line := range strings.Lines(n.Detail) {
			fmt.Fprintln(w, "  "+oneLine(line))
		}
		fmt.Fprintln(w)
	}
	if r.Policy.Version != "" {
		fmt.Fprintf(w, "Policy %s, loaded %s ago.\n", r.Policy.Version, between(r.Policy.LoadedAt, r.At))
	}
	fmt.Fprintln(w, r.Answer())
	return w.Flush()
}

// oneLine keeps what a proxy wrote from breaking the table or steering the terminal.
func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }), " ")
}

// between gives a time in its largest sensible unit.
func between(from, to time.Time) string {
	switch d := max(to.Sub(from), 0); {
	case d < 2*time.Minute:
		return fmt.Sprintf("%ds", d/time.Second)
	case d < 2*time.Hour:
		return fmt.Sprintf("%dm", d/time.Minute)
	case d < 48*time.Hour:
		return fmt.Sprintf("%dh", d/time.Hour)
	default:
		return fmt.Sprintf("%dd", d/(24*time.Hour))
	}
}
