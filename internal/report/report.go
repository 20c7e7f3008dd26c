// Package report writes findings and plans for people and programs, a file for each format.
package report

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/retrymesh/retrymesh/internal/diag"
	"github.com/retrymesh/retrymesh/internal/load"
)

// Validation is what validate found.
type Validation struct {
	Input    *load.Input
	Findings diag.List
	Valid    bool
	Strict   bool // warnings fail too
}

// Judge gives the verdict on some findings.
func Judge(in *load.Input, findings diag.List, strict bool) Validation {
	v := Validation{Input: in, Findings: findings, Strict: strict}
	v.Valid = !slices.ContainsFunc(findings, v.fails)
	return v
}

func (v Validation) fails(d *diag.Diagnostic) bool {
	return d.Waiver == nil && (v.Strict || d.Severity == diag.Error)
}

// details is all that a finding says beyond its summary, for formats that show no source.
func details(d *diag.Diagnostic) (lines []string) {
	if d.Waiver != nil {
		lines = append(lines, fmt.Sprintf("Accepted at %s: %s", d.Waiver.At, d.Waiver.Reason))
	}
	if len(d.Path) > 1 {
		lines = append(lines, "Path: "+d.Path.String())
	}
	if d.Label != "" {
		lines = append(lines, fmt.Sprintf("%s: %s", d.At, d.Label))
	}
	for _, note := range d.Related {
		lines = append(lines, fmt.Sprintf("%s: %s", note.At, note.Text))
	}
	if d.Help != "" {
		lines = append(lines, d.Help)
	}
	return lines
}

func message(d *diag.Diagnostic) string {
	return strings.Join(append([]string{d.Summary}, details(d)...), "\n")
}

// repositoryPath names a file as code hosts do: from the working folder if it is within it, with slashes.
func repositoryPath(name string) string {
	if filepath.IsAbs(name) {
		here, _ := os.Getwd()
		if within, err := filepath.Rel(here, name); err == nil && filepath.IsLocal(within) {
			name = within
		}
	}
	return filepath.ToSlash(name)
}

func writeJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
