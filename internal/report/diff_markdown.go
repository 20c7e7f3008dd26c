package report

import (
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/retrymesh/retrymesh/internal/change"
)

// GitHub takes comments of 65,536 characters, and a diff has seven sections at most.
const (
	longestSection = 9000
	longestQuote   = 300
	mostUnfolded   = 10 // rows
)

// DiffMarkdown writes what a change does as a comment for a pull request.
func DiffMarkdown(w io.Writer, d *change.Diff) error {
	text := "### retrymesh\n\n" + noChange + "\n"
	if !d.IsEmpty() {
		text = "### retrymesh\n\n" + headline(d) + "\n" + markdownSections(d)
	}
	_, err := io.WriteString(w, text)
	return err
}

func markdownSections(d *change.Diff) (text string) {
	for kind, heading := range headings {
		text += markdownTable(heading, "Call | Change", d.Of(change.Kind(kind)), callRow)
	}
	var findings []string
	for _, finding := range d.Findings {
		row := fmt.Sprintf("%s %s | %s at %s", status(finding), code(finding.Code), code(finding.Summary), code(finding.At.String()))
		if finding.Waiver != nil {
			row += "<br>accepted: " + code(finding.Waiver.Reason)
		}
		findings = append(findings, row)
	}
	return text +
		markdownTable("New findings", "Finding | Says", findings, strings.Clone) +
		markdownTable("Proxies that get new config", "Service | What", d.Proxies, func(p change.Proxy) string { return code(p.Service) + " | " + proxyRemark(p) })
}

func callRow(call change.Call) string {
	name := code(call.String())
	if call.Untouched {
		name += "<br>the caller's file did not change"
	}
	var lines []string
	for _, s := range call.Settings {
		lines = append(lines, s.Name+": "+code(s.String()))
	}
	if call.Reason != "" {
		lines = append(lines, "because "+code(call.Reason+cited(call.ReasonAt)))
	}
	return name + " | " + strings.Join(lines, "<br>")
}

// markdownTable is a section with as many rows as fit. A long one is folded.
func markdownTable[T any](heading, columns string, entries []T, row func(T) string) string {
	if len(entries) == 0 {
		return ""
	}
	var table strings.Builder
	fmt.Fprintf(&table, "| %s |\n|---|---|\n", columns)
	for i, entry := range entries {
		line := "| " + row(entry) + " |\n"
		if table.Len()+len(line) > longestSection {
			fmt.Fprintf(&table, "\nAnd %d more, which `xds diff` lists as text or JSON.\n", len(entries)-i)
			break
		}
		table.WriteString(line)
	}
	if len(entries) > mostUnfolded {
		return fmt.Sprintf("\n<details><summary><b>%s (%d)</b></summary>\n\n%s\n</details>\n", heading, len(entries), &table)
	}
	return fmt.Sprintf("\n**%s**\n\n%s", heading, &table)
}

var backticks = regexp.MustCompile("`+")

// code quotes text for a table's cell. In a code span nothing is a link, a mention or HTML.
func code(text string) string {
	if runes := []rune(text); len(runes) > longestQuote {
		text = string(runes[:longestQuote]) + "…"
	}
	fence := "`"
	for _, run := range backticks.FindAllString(text, -1) {
		fence = max(fence, run+"`")
	}
	// Parsers disagree on whether \\| ends a cell, so a backslash is kept apart from the bar's own.
	text = strings.NewReplacer(`\|`, `\ \|`, "|", `\|`).Replace(strings.TrimSpace(printable(text)))
	if len(fence) > 1 {
		text = " " + text + " "
	}
	return fence + text + fence
}
