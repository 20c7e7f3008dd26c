package report

import (
	"io"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/retrymesh/retrymesh/internal/diag"
	"github.com/retrymesh/retrymesh/model"
)

const (
	sarifSchema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
	homePage    = "https://github.com/retrymesh/retrymesh"
)

type sarifLog struct {
	Schema  string     `json:"$schema"`
	Version string     `json:"version"`
	Runs    []sarifRun `json:"runs"`
}

type sarifRun struct {
	Tool struct {
		Driver sarifDriver `json:"driver"`
	} `json:"tool"`
	ColumnKind string        `json:"columnKind"`
	Results    []sarifResult `json:"results"`
}

type sarifDriver struct {
	Name  string      `json:"name"`
	URI   string      `json:"informationUri"`
	Rules []sarifRule `json:"rules"`
}

type sarifRule struct {
	ID   string `json:"id"`
	Help string `json:"helpUri"`
}

type sarifResult struct {
	Rule         string             `json:"ruleId"`
	Level        diag.Severity      `json:"level"`
	Message      *sarifMessage      `json:"message"`
	Locations    []sarifLocation    `json:"locations"`
	Related      []sarifLocation    `json:"relatedLocations,omitempty"`
	Suppressions []sarifSuppression `json:"suppressions"`
}

type sarifMessage struct {
	Text string `json:"text"`
}

type sarifSuppression struct {
	Kind          string        `json:"kind"`
	Justification string        `json:"justification"`
	Location      sarifLocation `json:"location"`
}

type sarifLocation struct {
	ID       int `json:"id,omitempty"`
	Physical struct {
		Artifact struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region struct {
			Line   int `json:"startLine"`
			Column int `json:"startColumn"`
		} `json:"region,omitzero"`
	} `json:"physicalLocation"`
	Message *sarifMessage `json:"message,omitempty"`
}

// FindingsSARIF writes a SARIF 2.1.0 log. A waived finding is a suppressed result.
func FindingsSARIF(w io.Writer, v Validation) error {
	run := sarifRun{ColumnKind: "unicodeCodePoints", Results: []sarifResult{}}
	driver := sarifDriver{Name: "retrymesh", URI: homePage, Rules: []sarifRule{}}
	for _, d := range v.Findings {
		if rule := (sarifRule{d.Code, homePage + "/blob/main/docs/rules.md#" + d.Code}); !slices.Contains(driver.Rules, rule) {
			driver.Rules = append(driver.Rules, rule)
		}
		result := sarifResult{
			Rule: d.Code, Level: d.Severity, Message: sarifText(message(d)),
			Locations: []sarifLocation{sarifAt(d.At)}, Suppressions: []sarifSuppression{},
		}
		for i, note := range d.Related {
			location := sarifAt(note.At)
			location.ID, location.Message = i+1, sarifText(note.Text)
			result.Related = append(result.Related, location)
		}
		if d.Waiver != nil {
			result.Suppressions = append(result.Suppressions, sarifSuppression{"inSource", d.Waiver.Reason, sarifAt(d.Waiver.At)})
		}
		run.Results = append(run.Results, result)
	}
	run.Tool.Driver = driver
	return writeJSON(w, sarifLog{sarifSchema, "2.1.0", []sarifRun{run}})
}

// In a message, [text](target) is a link.
var sarifEscaper = strings.NewReplacer("](", `\](`)

func sarifText(text string) *sarifMessage { return &sarifMessage{sarifEscaper.Replace(text)} }

func sarifAt(at model.Pos) (l sarifLocation) {
	uri := url.URL{Path: repositoryPath(at.File)}
	if path.IsAbs(uri.Path) {
		uri.Scheme = "file"
	}
	l.Physical.Artifact.URI = uri.String()
	if at.Line > 0 {
		l.Physical.Region.Line, l.Physical.Region.Column = at.Line, max(1, at.Column)
	}
	return l
}
