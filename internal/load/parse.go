package load

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	hcljson "github.com/hashicorp/hcl/v2/json"

	"github.com/retrymesh/retrymesh/internal/diag"
	"github.com/retrymesh/retrymesh/model"
)

// parse returns the body of a file, or nil after reporting why it has none.
func (d *decoder) parse(file File) hcl.Body {
	var parsed *hcl.File
	var faults hcl.Diagnostics
	if strings.HasSuffix(file.Name, ".json") {
		parsed, faults = hcljson.Parse(file.Text, file.Name)
	} else {
		parsed, faults = hclsyntax.ParseConfig(file.Text, file.Name, hcl.InitialPos)
	}
	if faults.HasErrors() {
		d.reportHCL(codeSyntax, model.Pos{File: file.Name, Line: 1, Column: 1}, faults)
		return nil
	}
	return parsed.Body
}

// reportHCL passes on the library's diagnostics, placing at fallback any that have no place of their own.
func (d *decoder) reportHCL(code string, fallback model.Pos, faults hcl.Diagnostics) {
	for _, fault := range faults {
		at := fallback
		if fault.Subject != nil {
			at = pos(*fault.Subject)
		}
		d.findings.Add(diag.Errorf(code, at, "%s", lowerFirst(fault.Summary))).Help = fault.Detail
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
