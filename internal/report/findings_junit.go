package report

import (
	"fmt"
	"io"

	"github.com/retrymesh/retrymesh/internal/junit"
)

// FindingsJUnit writes a test case for each finding, which fails only if it fails the run, and one that passes for each file with none.
func FindingsJUnit(w io.Writer, v Validation) error {
	suite, faulty := junit.Suite{Name: "xds validate"}, map[string]bool{}
	for _, d := range v.Findings {
		faulty[d.At.File] = true
		file := repositoryPath(d.At.File)
		c := junit.Case{Name: fmt.Sprintf("%s, line %d: %s", d.Code, d.At.Line, d.Summary), Class: file, File: file, Line: d.At.Line}
		switch {
		case d.Waiver != nil:
			c.Skipped = &junit.Outcome{Message: d.Waiver.Reason, Text: message(d)}
		case v.fails(d):
			c.Failure = &junit.Outcome{Message: d.Summary, Type: d.Code, Text: message(d)}
		default:
			c.Output = "warning: " + message(d)
		}
		suite.Add(c)
	}
	for _, policy := range v.Input.Policies {
		if file := repositoryPath(policy.Name); !faulty[policy.Name] {
			suite.Add(junit.Case{Name: "valid", Class: file, File: file})
		}
	}
	return junit.Write(w, suite)
}
