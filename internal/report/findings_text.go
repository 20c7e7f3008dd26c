package report

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"

	"github.com/retrymesh/retrymesh/internal/diag"
	"github.com/retrymesh/retrymesh/model"
)

// FindingsText writes each finding with its lines of source, and then a verdict.
func FindingsText(out io.Writer, v Validation) error {
	w := bufio.NewWriter(out)
	for _, finding := range v.Findings {
		writeFinding(w, v, finding)
	}
	errors, warnings := len(v.Findings.Unwaived(diag.Error)), len(v.Findings.Unwaived(diag.Warning))
	verdict := "valid"
	if !v.Valid {
		verdict = "invalid"
	}
	fmt.Fprintf(w, "%s: %s, %s, %s", verdict, counted(len(v.Input.Policies), "file"), counted(errors, "error"), counted(warnings, "warning"))
	if waived := len(v.Findings) - errors - warnings; waived > 0 {
		fmt.Fprintf(w, ", %d waived", waived)
	}
	fmt.Fprintln(w)
	return w.Flush()
}

func writeFinding(w io.Writer, v Validation, finding *diag.Diagnostic) {
	if finding.Waiver != nil {
		fmt.Fprintf(w, "waived[%s]: %s\n  --> %s\n   = accepted at %s: %s\n\n",
			finding.Code, finding.Summary, finding.At, finding.Waiver.At, finding.Waiver.Reason)
		return
	}
	fmt.Fprintf(w, "%s[%s]: %s\n", finding.Severity, finding.Code, finding.Summary)
	writeExcerpt(w, v, finding.At, '^', finding.Label)
	for _, note := range finding.Related {
		writeExcerpt(w, v, note.At, '-', note.Text)
	}
	if len(finding.Path) > 1 {
		fmt.Fprintf(w, "   = path: %s\n", finding.Path)
	}
	if finding.Help != "" {
		fmt.Fprintf(w, "   = help: %s\n", finding.Help)
	}
	fmt.Fprintln(w)
}

// writeExcerpt shows the first line of at, underlined.
func writeExcerpt(w io.Writer, v Validation, at model.Pos, underline rune, label string) {
	source := v.Input.Text(at.File)
	if at.Line == 0 || at.Start > len(source) {
		fmt.Fprintf(w, "  --> %s\n", at)
		return
	}
	// A generated file may be one long line.
	const context = 100
	before, rest := source[max(0, at.Start-context):at.Start], source[at.Start:min(len(source), at.Start+context)]
	before = before[bytes.LastIndexByte(before, '\n')+1:]
	rest, _, _ = bytes.Cut(rest, []byte("\n"))
	marked := rest[:min(len(rest), max(0, at.End-at.Start))]

	number := strconv.Itoa(at.Line)
	fmt.Fprintf(w, "  --> %s:%d\n %s | %s%s\n", at, at.Column, number, printable(before), printable(rest))
	marks := strings.Repeat(" ", width(before)) + strings.Repeat(string(underline), max(1, width(marked)))
	fmt.Fprintf(w, " %*s | %s\n", len(number), "", strings.TrimRight(marks+" "+label, " "))
}

func printable(text []byte) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\r':
			return -1
		case unicode.IsControl(r):
			return ' '
		}
		return r
	}, string(text))
}

func width(text []byte) int { return len([]rune(printable(text))) }
