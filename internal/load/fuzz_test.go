package load_test

import (
	"fmt"
	"io"
	"path/filepath"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/retrymesh/retrymesh/internal/compile"
	"github.com/retrymesh/retrymesh/internal/report"
)

// FuzzLoad checks that any text gives a plan or placed findings, the same each time, and that they can be shown.
func FuzzLoad(f *testing.F) {
	archives, _ := filepath.Glob("../*/testdata/*.txtar")
	for _, name := range archives {
		archive, err := txtar.ParseFile(name)
		if err != nil {
			f.Fatal(err)
		}
		for _, file := range archive.Files {
			if file.Name != "endless.hcl" && file.Name != "too-large.hcl" { // slow by design
				f.Add(string(file.Data), false)
			}
		}
	}
	f.Add(`{"variable": {"v": {"type": "list(string)", "default": ["a:1"]}}, "locals": {"l": "${var.v}"},
		"service": {"a": {"endpoints": "${local.l}", "accept": {"x": "y"}, "dependency": {"a": {"retry": {"on": [503]}}}}}}`, true)

	f.Fuzz(func(t *testing.T, text string, json bool) {
		name := map[bool]string{false: "a.hcl", true: "a.hcl.json"}[json]
		result := compile.Text(name, text)
		for _, d := range result.Findings {
			if d.At.File != name || d.At.Line < 1 || d.Summary == "" {
				t.Errorf("not placed or not worded: %v", d)
			}
		}
		if first, second := fmt.Sprint(result.Findings), fmt.Sprint(compile.Text(name, text).Findings); first != second {
			t.Errorf("two runs differ:\n%s\n%s", first, second)
		}
		err := report.FindingsText(io.Discard, report.Validation{Input: result.Input, Findings: result.Findings})
		if err == nil && result.Plan != nil {
			err = report.ExplainText(io.Discard, report.Explanation{Plan: result.Plan})
		}
		if err != nil {
			t.Error(err)
		}
	})
}
