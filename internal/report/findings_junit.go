package report

import (
	"encoding/xml"
	"fmt"
	"io"
)

type junitSuite struct {
	XMLName  xml.Name    `xml:"testsuite"`
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	File    string        `xml:"file,attr"`
	Line    int           `xml:"line,attr,omitempty"`
	Failure *junitOutcome `xml:"failure"`
	Skipped *junitOutcome `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitOutcome struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

// FindingsJUnit writes a test case for each finding, which fails only if it fails the run, and one that passes for each file with none.
func FindingsJUnit(w io.Writer, v Validation) error {
	suite, faulty := junitSuite{Name: "xds validate"}, map[string]bool{}
	for _, d := range v.Findings {
		faulty[d.At.File] = true
		file := repositoryPath(d.At.File)
		c := junitCase{Name: fmt.Sprintf("%s, line %d: %s", d.Code, d.At.Line, d.Summary), Class: file, File: file, Line: d.At.Line}
		switch {
		case d.Waiver != nil:
			suite.Skipped++
			c.Skipped = &junitOutcome{Message: d.Waiver.Reason, Text: message(d)}
		case v.fails(d):
			suite.Failures++
			c.Failure = &junitOutcome{Message: d.Summary, Type: d.Code, Text: message(d)}
		default:
			c.Output = "warning: " + message(d)
		}
		suite.Cases = append(suite.Cases, c)
	}
	for _, policy := range v.Input.Policies {
		if file := repositoryPath(policy.Name); !faulty[policy.Name] {
			suite.Cases = append(suite.Cases, junitCase{Name: "valid", Class: file, File: file})
		}
	}
	suite.Tests = len(suite.Cases)
	text, err := xml.MarshalIndent(suite, "  ", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s<testsuites>\n%s\n</testsuites>\n", xml.Header, text)
	}
	return err
}
