package load

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	hcljson "github.com/hashicorp/hcl/v2/json"

	"github.com/retrymesh/retrymesh/internal/diag"
	"github.com/retrymesh/retrymesh/model"
)

// CheckSyntax returns the faults that keep a file from being parsed.
func CheckSyntax(file File) diag.List {
	var d decoder
	d.parse(file)
	return d.findings
}

// parse returns the body of a file, or nil after reporting why it has none.
func (d *decoder) parse(file File) hcl.Body {
	if fault := checkText(file); fault != nil {
		d.findings.Add(fault)
		return nil
	}
	var parsed *hcl.File
	var faults hcl.Diagnostics
	if file.IsJSON() {
		parsed, faults = hcljson.Parse(file.Text, file.Name)
	} else {
		parsed, faults = hclsyntax.ParseConfig(file.Text, file.Name, hcl.InitialPos)
	}
	if !faults.HasErrors() {
		return parsed.Body
	}
	// What follows a fault on its line is an echo of it, and so is most of a long list.
	const mostShown = 10
	var all decoder
	all.reportHCL(codeSyntax, file.posAt(0), faults)
	found := slices.CompactFunc(all.findings.Sorted(), func(a, b *diag.Diagnostic) bool { return a.At.Line == b.At.Line })
	for _, fault := range found[:min(len(found), mostShown)] {
		adviseOnSyntax(d.findings.Add(fault), file)
	}
	return nil
}

func checkText(file File) *diag.Diagnostic {
	if fault := cmp.Or(checkEncoding(file), checkTokens(file)); fault != nil {
		return fault
	}
	if file.IsJSON() {
		return checkJSONNesting(file)
	}
	return checkNesting(file.Text, hclsyntax.LexConfig, file.Name, hcl.InitialPos)
}

// slips are mistakes whose cause the parser's own words do not name.
var slips = []struct {
	line *regexp.Regexp
	help string
}{
	{regexp.MustCompile(`(\w+) *= *([0-9.]+) ?(ms|s|m|h)\b`), `A duration goes in quotes: $1 = "$2$3"`},
	{regexp.MustCompile(`(\w+) *= *([0-9.]+) ?%\s*($|[#}])`), `Leave out the percent sign: $1 = $2`},
	{regexp.MustCompile(`^\s*(\w+) *: +([^#]*[^#\s])`), `Write an equals sign, not a colon: $1 = $2`},
	{regexp.MustCompile(`^\s*(\w+) +"([^"]*)" *= *\{`), `A block takes no equals sign: $1 "$2" { ... }`},
	{regexp.MustCompile(`^(<{7}|={7}|>{7})`), `This is a merge conflict. Resolve it, and remove the markers.`},
}

func adviseOnSyntax(fault *diag.Diagnostic, file File) {
	start := bytes.LastIndexByte(file.Text[:min(fault.At.Start, len(file.Text))], '\n') + 1
	line, _, _ := bytes.Cut(file.Text[start:], lf)
	for _, slip := range slips {
		if match := slip.line.FindSubmatchIndex(line); match != nil {
			fault.Help = string(slip.line.Expand(nil, []byte(slip.help), line, match))
			return
		}
	}
}

// reportHCL passes on the library's diagnostics, placing at fallback any that have no place of their own.
func (d *decoder) reportHCL(code string, fallback model.Pos, faults hcl.Diagnostics) {
	for _, fault := range faults {
		at := fallback
		if fault.Subject != nil {
			at = pos(*fault.Subject)
		}
		// When a function panics, cty puts the stack in its error.
		detail, _, _ := strings.Cut(fault.Detail, "\ngoroutine ")
		d.findings.Add(diag.Errorf(code, at, "%s", lowerFirst(fault.Summary))).Help = strings.Replace(detail, "panic in function implementation: ", "", 1)
	}
}

func lowerFirst(s string) string {
	if len(s) < 2 || strings.ToUpper(s[:2]) == s[:2] {
		return s
	}
	return strings.ToLower(s[:1]) + s[1:]
}

func pos(r hcl.Range) model.Pos {
	return model.Pos{File: r.Filename, Line: r.Start.Line, Column: r.Start.Column, Start: r.Start.Byte, End: r.End.Byte}
}
