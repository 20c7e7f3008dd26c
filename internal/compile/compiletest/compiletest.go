// Package compiletest checks a policy against the findings that its own comments expect:
//
//	attempts = 99 # error: invalid-value "from 1 to 10"
//
// A comment starts with error, warning or waived, for a finding on its line, or
// with note, for a line that a finding points to as well. Semicolons separate
// several. The text in quotes, if any, must be in the summary or the help.
package compiletest

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/retrymesh/retrymesh/internal/compile"
	"github.com/retrymesh/retrymesh/internal/diag"
	"github.com/retrymesh/retrymesh/internal/load"
	"github.com/retrymesh/retrymesh/model"
)

var expectation = regexp.MustCompile(`[#;] (error|warning|waived|note): ([a-z-]+)(?: "([^;]*)")?`)

// Fixtures checks each file that matches a glob. An archive in txtar form holds several meshes, one a file,
// unless their names start with the same folder.
func Fixtures(t *testing.T, glob string) {
	names, _ := filepath.Glob(glob)
	if len(names) == 0 {
		t.Fatalf("nothing matches %s", glob)
	}
	for _, name := range names {
		text, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		meshes := map[string][]load.File{}
		for _, file := range txtar.Parse(text).Files {
			mesh, _, _ := strings.Cut(file.Name, "/")
			meshes[mesh] = append(meshes[mesh], load.File{Name: file.Name, Text: file.Data})
		}
		for mesh, files := range meshes {
			t.Run(filepath.Base(name)+"/"+mesh, func(t *testing.T) { Check(t, files...) })
		}
	}
}

// Check compiles files, and fails unless they give just the findings that they expect.
func Check(t *testing.T, files ...load.File) *compile.Result {
	t.Helper()
	slices.SortFunc(files, func(a, b load.File) int { return strings.Compare(a.Name, b.Name) })
	result := compile.Input(&load.Input{Policies: files})
	unexpected := slices.Clone(result.Findings)
	for _, file := range files {
		for i, line := range strings.Split(string(file.Text), "\n") {
			here := func(at model.Pos) bool { return at.File == file.Name && at.Line == i+1 }
			for _, want := range expectation.FindAllStringSubmatch(line, -1) {
				kind, code, words := want[1], want[2], want[3]
				found := slices.IndexFunc(unexpected, func(d *diag.Diagnostic) bool {
					return here(d.At) && kindOf(d) == kind && d.Code == code && strings.Contains(d.Summary+" "+d.Help, words)
				})
				noted := kind == "note" && slices.ContainsFunc(result.Findings, func(d *diag.Diagnostic) bool {
					return d.Code == code && slices.ContainsFunc(d.Related, func(n diag.Note) bool { return here(n.At) })
				})
				if found >= 0 {
					unexpected = slices.Delete(unexpected, found, found+1)
				} else if !noted {
					t.Errorf("%s:%d: missing %s", file.Name, i+1, want[0][2:])
				}
			}
		}
	}
	for _, d := range unexpected {
		t.Errorf("%s: unexpected %s: %s: %s %s", d.At, kindOf(d), d.Code, d.Summary, d.Help)
	}
	return result
}

func kindOf(d *diag.Diagnostic) string {
	if d.Waiver != nil {
		return "waived"
	}
	return fmt.Sprint(d.Severity)
}
