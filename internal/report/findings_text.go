package report

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/retrymesh/retrymesh/internal/diag"
	"github.com/retrymesh/retrymesh/internal/load"
	"github.com/retrymesh/retrymesh/model"
)

// FindingsText writes each finding with its lines of source, and then a verdict.
func FindingsText(out io.Writer, v Validation) error {
	w := findingWriter{Writer: bufio.NewWriter(out), painter: painterFor(out), input: v.Input}
	for _, finding := range v.Findings {
		w.finding(finding)
	}
	colour := red
	if v.Valid {
		colour = green
	}
	fmt.Fprintln(w, w.paint(colour, v.verdict()))
	return w.Flush()
}

func (v Validation) verdict() string {
	errors, warnings := len(v.Findings.Unwaived(diag.Error)), len(v.Findings.Unwaived(diag.Warning))
	verdict := "valid"
	switch {
	case !v.Valid && v.Strict && errors == 0:
		verdict = "invalid under --strict"
	case !v.Valid:
		verdict = "invalid"
	}
	verdict += fmt.Sprintf(": %s, %s, %s", counted(len(v.Input.Policies), "file"), counted(errors, "error"), counted(warnings, "warning"))
	if waived := len(v.Findings) - errors - warnings; waived > 0 {
		verdict += fmt.Sprintf(", %d waived", waived)
	}
	return verdict
}

type findingWriter struct {
	*bufio.Writer
	painter
	input  *load.Input
	gutter int // the width of the current finding's line numbers
}

func (w *findingWriter) finding(d *diag.Diagnostic) {
	w.gutter = len(strconv.Itoa(d.At.Line))
	for _, note := range d.Related {
		w.gutter = max(w.gutter, len(strconv.Itoa(note.At.Line)))
	}
	defer fmt.Fprintln(w)
	if d.Waiver != nil {
		fmt.Fprintf(w, "%s: %s\n", w.paint(faint, "waived["+d.Code+"]"), printable(d.Summary))
		w.margin("", "-->", printable(d.At.String()))
		w.margin("", " =", printable(fmt.Sprintf("accepted at %s: %s", d.Waiver.At, strings.TrimSpace(d.Waiver.Reason))))
		return
	}
	colour := red
	if d.Severity == diag.Warning {
		colour = yellow
	}
	fmt.Fprintf(w, "%s: %s\n", w.paint(colour, fmt.Sprintf("%s[%s]", d.Severity, d.Code)), w.paint(bold, d.Summary))
	w.place("-->", d.At)
	w.excerpt(d.At, colour, "^", d.Label)
	file := d.At.File
	for _, note := range d.Related {
		if note.At.File != file {
			w.place(":::", note.At)
		}
		file = note.At.File
		w.excerpt(note.At, blue, "-", note.Text)
	}
	if len(d.Path) > 1 {
		w.margin("", " =", "path: "+printable(d.Path.String()))
	}
	if d.Help != "" {
		w.margin("", " =", "help: "+printable(d.Help))
	}
}

func (w *findingWriter) margin(number, mark, text string) {
	fmt.Fprintln(w, w.paint(blue, fmt.Sprintf("%*s%s", w.gutter+1, number, mark)), text)
}

func (w *findingWriter) place(arrow string, at model.Pos) {
	text := at.String()
	if at.Line > 0 {
		text += ":" + strconv.Itoa(at.Column)
	}
	w.margin("", arrow, printable(text))
}

// excerpt shows the first line of at, underlined.
func (w *findingWriter) excerpt(at model.Pos, colour style, underline, label string) {
	source := w.input.Text(at.File)
	if at.Line == 0 || at.Start >= len(source) {
		return
	}
	// A generated file may be one long line.
	const context = 100
	before, rest := source[max(0, at.Start-context):at.Start], source[at.Start:min(len(source), at.Start+context)]
	before = before[bytes.LastIndexByte(before, '\n')+1:]
	rest, _, _ = bytes.Cut(rest, []byte("\n"))
	lead, marked := printable(string(before)), printable(string(rest[:min(len(rest), max(0, at.End-at.Start))]))

	w.margin(strconv.Itoa(at.Line), " |", lead+printable(string(rest)))
	marks := strings.Repeat(underline, max(1, cells(marked)))
	w.margin("", " |", strings.Repeat(" ", cells(lead))+w.paint(colour, strings.TrimSpace(marks+" "+label)))
}
