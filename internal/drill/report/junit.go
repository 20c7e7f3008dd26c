package report

import (
	"encoding/xml"
	"fmt"
	"io"

	"github.com/retrymesh/retrymesh/internal/drill/verdict"
)

type junitSuite struct {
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
	Failure *junitMessage `xml:"failure"`
	Error   *junitMessage `xml:"error"`
	Skipped *junitMessage `xml:"skipped"`
}

type junitMessage struct {
	Message string `xml:"message,attr"`
	Source  string `xml:",chardata"`
}

// JUnit writes a suite for each drill and a case for each check. A drill with no verdict is an error, so that CI shows no green.
func JUnit(w io.Writer, d Drills) error {
	var document struct {
		XMLName xml.Name     `xml:"testsuites"`
		Suites  []junitSuite `xml:"testsuite"`
	}
	for _, result := range d.Results {
		suite := junitSuite{Name: result.Name, Tests: len(result.Checks)}
		for _, check := range result.Checks {
			c, message := junitCase{Name: fmt.Sprint(check.Arm, ": ", check.Name), Class: result.Name}, &junitMessage{check.Detail, check.Source}
			switch {
			case result.Verdict == verdict.None:
				c.Error, suite.Errors = message, suite.Errors+1
			case check.Verdict == verdict.Fail:
				c.Failure, suite.Failures = message, suite.Failures+1
			case check.Verdict == verdict.None:
				c.Skipped, suite.Skipped = message, suite.Skipped+1
			}
			suite.Cases = append(suite.Cases, c)
		}
		document.Suites = append(document.Suites, suite)
	}
	text, err := xml.MarshalIndent(document, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	}
	return err
}
