package report

import (
	"fmt"
	"io"

	"github.com/retrymesh/retrymesh/internal/drill/verdict"
	"github.com/retrymesh/retrymesh/internal/junit"
)

// JUnit writes a suite for each drill and a case for each check. A drill with no verdict is an error, so that CI shows no green.
func JUnit(w io.Writer, d Drills) error {
	var suites []junit.Suite
	for _, result := range d.Results {
		suite := junit.Suite{Name: result.Name}
		for _, check := range result.Checks {
			c := junit.Case{Name: fmt.Sprint(check.Arm, ": ", check.Name), Class: result.Name}
			outcome := &junit.Outcome{Message: check.Detail, Text: check.Source}
			switch {
			case result.Verdict == verdict.None:
				c.Error = outcome
			case check.Verdict == verdict.Fail:
				c.Failure = outcome
			case check.Verdict == verdict.None:
				c.Skipped = outcome
			}
			suite.Add(c)
		}
		suites = append(suites, suite)
	}
	return junit.Write(w, suites...)
}
