package report

import (
	"io"

	"github.com/retrymesh/retrymesh/internal/diag"
	"github.com/retrymesh/retrymesh/model"
)

type jsonValidation struct {
	Valid    bool          `json:"valid"`
	Files    []string      `json:"files"`
	Findings []jsonFinding `json:"findings"`
	Waived   []jsonFinding `json:"waived"` // apart, so that a program that fails on any finding honours waivers
}

type jsonFinding struct {
	Code     string        `json:"code"`
	Severity diag.Severity `json:"severity"`
	Summary  string        `json:"summary"`
	jsonPos
	Label   string     `json:"label,omitempty"`
	Help    string     `json:"help,omitempty"`
	Path    string     `json:"path,omitempty"`
	Related []jsonNote `json:"related,omitempty"`
	Waiver  *jsonNote  `json:"waiver,omitempty"`
}

type jsonPos struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Column int    `json:"column"`
}

type jsonNote struct {
	jsonPos
	Text string `json:"text"`
}

func placed(at model.Pos) jsonPos { return jsonPos{at.File, at.Line, at.Column} }

// FindingsJSON writes the findings for a program.
func FindingsJSON(w io.Writer, v Validation) error {
	out := jsonValidation{Valid: v.Valid, Files: []string{}, Findings: []jsonFinding{}, Waived: []jsonFinding{}}
	for _, file := range v.Input.Policies {
		out.Files = append(out.Files, file.Name)
	}
	for _, d := range v.Findings {
		if d.Waiver == nil {
			out.Findings = append(out.Findings, newJSONFinding(d))
		} else {
			out.Waived = append(out.Waived, newJSONFinding(d))
		}
	}
	return writeJSON(w, out)
}

func newJSONFinding(d *diag.Diagnostic) jsonFinding {
	finding := jsonFinding{Code: d.Code, Severity: d.Severity, Summary: d.Summary, jsonPos: placed(d.At), Label: d.Label, Help: d.Help, Path: d.Path.String()}
	for _, note := range d.Related {
		finding.Related = append(finding.Related, jsonNote{placed(note.At), note.Text})
	}
	if d.Waiver != nil {
		finding.Waiver = &jsonNote{placed(d.Waiver.At), d.Waiver.Reason}
	}
	return finding
}
