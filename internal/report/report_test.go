package report

import (
	"encoding/xml"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/retrymesh/retrymesh/internal/change"
	"github.com/retrymesh/retrymesh/internal/compile"
	"github.com/retrymesh/retrymesh/internal/junit"
	"github.com/retrymesh/retrymesh/internal/load"
	"github.com/retrymesh/retrymesh/internal/meshgen"
)

const (
	awkwardName   = "tëam a,b/50%:x.hcl"
	awkwardReason = "<b>&]]> `x` | @all 100%\n::error::\x1b[2J"
)

// awkward has a waived finding and a warning, under a name and a reason that need escaping everywhere.
func awkward() *compile.Result {
	return compile.Text(awkwardName, `service "web" {
  deadline = "1s"
  dependency "api" {
    timeout      = "2s"
    app_attempts = 6
    accept       = { amplification = "<b>&]]> `+"`x`"+` | @all 100%\n::error::\u001b[2J" }
  }
}
service "api" { endpoints = ["api:80"] }`)
}

func validation(result *compile.Result, strict bool) Validation {
	return Judge(result.Input, result.Findings, strict)
}

func written[T any](t *testing.T, write func(io.Writer, T) error, value T) string {
	t.Helper()
	var out strings.Builder
	if err := write(&out, value); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func TestSARIFFitsItsSchema(t *testing.T) {
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	schema, err := compiler.Compile("testdata/sarif-schema-2.1.0.json")
	if err != nil {
		t.Fatal(err)
	}
	empty, err := compile.Files(load.Options{Paths: []string{t.TempDir()}, Vars: []string{"a=b"}})
	if err != nil {
		t.Fatal(err)
	}
	for _, result := range []*compile.Result{awkward(), empty, compile.Text("a.hcl", ""), compile.Text("a.hcl", "{")} {
		log, err := jsonschema.UnmarshalJSON(strings.NewReader(written(t, FindingsSARIF, validation(result, false))))
		if err == nil {
			err = schema.Validate(log)
		}
		if err != nil {
			t.Error(err)
		}
	}
	contains(t, written(t, FindingsSARIF, validation(awkward(), false)),
		`"uri": "t%C3%ABam%20a,b/50%25:x.hcl"`, `"kind": "inSource"`, `"justification": "<b>&]]> `, `"startLine": 2`)
}

func TestAnnotationsCannotStartCommands(t *testing.T) {
	text := written(t, FindingsGitHub, validation(awkward(), false))
	contains(t, text,
		"::warning file=tëam a%2Cb/50%25%3Ax.hcl,line=4,col=5,title=timeout-inversion::web waits 2s",
		"\n::notice file=", "100%25%0A::error::")
	if lines := strings.Count(text, "\n"); lines != 3 {
		t.Errorf("%d lines, want two findings and a verdict", lines)
	}
}

func TestJUnitFailsAsTheRunDoes(t *testing.T) {
	for failures, strict := range []bool{false, true} {
		var parsed struct {
			Suite junit.Suite `xml:"testsuite"`
		}
		if err := xml.Unmarshal([]byte(written(t, FindingsJUnit, validation(awkward(), strict))), &parsed); err != nil {
			t.Fatal(err)
		}
		suite := parsed.Suite
		if suite.Tests != 2 || suite.Failures != failures || (suite.Cases[0].Failure != nil) != strict {
			t.Errorf("strict %v: %+v", strict, suite)
		}
		if got, want := suite.Cases[1].Skipped.Message, strings.ReplaceAll(awkwardReason, "\x1b", "\ufffd"); got != want {
			t.Errorf("the reason is %q, want %q", got, want)
		}
	}
}

func TestTextGivesNoOrdersToATerminal(t *testing.T) {
	contains(t, written(t, FindingsText, validation(awkward(), false)), "@all 100% ::error:: [2J\n")
}

func TestCaretStandsUnderWideText(t *testing.T) {
	result := compile.Text("a.hcl", "/* 支付 */ mesh { limit = 1 }")
	contains(t, written(t, FindingsText, validation(result, false)), " | "+strings.Repeat(" ", len("/* xxxx */ mesh { "))+"^^^^^\n")
}

func TestColourOnlyOnATerminal(t *testing.T) {
	terminal, err := os.OpenFile("/dev/ptmx", os.O_RDWR, 0)
	if err != nil {
		t.Skip("no terminal to be had:", err)
	}
	defer terminal.Close()
	file, err := os.Create(t.TempDir() + "/out")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	t.Setenv("TERM", "xterm")
	t.Setenv("NO_COLOR", "")
	if onTerminal, inFile := painterFor(terminal).paint(bold, "a"), painterFor(file).paint(bold, "a"); onTerminal != "\x1b[1ma\x1b[0m" || inFile != "a" {
		t.Errorf("%q on a terminal and %q in a file", onTerminal, inFile)
	}
	t.Setenv("NO_COLOR", "1")
	if painterFor(terminal) {
		t.Error("colour despite NO_COLOR")
	}
}

func compared(before, after *compile.Result) *change.Diff {
	side := func(r *compile.Result) change.Policy {
		return change.Policy{Input: r.Input, Plan: r.Plan, Findings: r.Findings}
	}
	return change.Compare(side(before), side(after))
}

func TestMarkdownQuotesReasons(t *testing.T) {
	contains(t, written(t, DiffMarkdown, compared(compile.Text("a.hcl", ""), awkward())), "accepted: `` <b>&]]> `x` \\| @all 100% ::error:: [2J `` |\n")
}

func TestMarkdownFitsAComment(t *testing.T) {
	files := meshgen.Layered(200)
	before := compile.Input(files.Input())
	files["mesh.hcl"] += `mesh { retry_owner = "outermost" }`
	diff := compared(before, compile.Input(files.Input()))
	if whole := len(written(t, DiffText, diff)); whole < 65_536 {
		t.Fatalf("the change is too small to tell: %d bytes", whole)
	}
	text := written(t, DiffMarkdown, diff)
	if len(text) > 65_536 {
		t.Errorf("%d bytes", len(text))
	}
	contains(t, text, "more, which `xds diff` lists", fmt.Sprintf("Other changes (%d)", len(diff.Of(change.Altered))))
}
