// Package verdict judges the figures of a drill.
package verdict

import (
	"fmt"
	"slices"

	"github.com/retrymesh/retrymesh/internal/drill/measure"
	"github.com/retrymesh/retrymesh/internal/drill/scenario"
)

// Verdict is what a check, a drill or several drills come to.
type Verdict string

// The verdicts.
const (
	Pass Verdict = "pass"
	Fail Verdict = "fail"
	None Verdict = "none" // the run was not the one that was asked for, or did not take place
)

// Check is one thing that had to hold.
type Check struct {
	Kind    string       `json:"kind"` // expectation, bound, counters, control, scripts or schedule
	Arm     scenario.Arm `json:"arm"`
	Name    string       `json:"name"`   // what had to hold
	Detail  string       `json:"detail"` // what was seen
	Verdict Verdict      `json:"verdict"`
	Source  string       `json:"source,omitempty"` // file and line
}

func (c Check) failedIf(failed bool) Check {
	c.Verdict = Pass
	if failed {
		c.Verdict = Fail
	}
	return c
}

// Judge checks a drill's arms. Trouble holds, by arm, any error from the proxies' scripts.
func Judge(s *scenario.Scenario, arms []*measure.Arm, trouble map[scenario.Arm]error) (Verdict, []Check) {
	if late := fellBehind(s, arms); len(late) > 0 {
		return None, late
	}
	var checks []Check
	for _, e := range s.Expectations {
		checks = append(checks, expectation(e, arms))
	}
	for _, arm := range arms {
		if arm.Name != scenario.Unguarded {
			checks = append(checks, bound(arm))
		}
		if len(arm.Links) > 0 {
			checks = append(checks, Counters(arm.Name, arm.Links))
		}
		if arm.Name == scenario.Control {
			checks = append(checks, control(arm))
		}
		if err := trouble[arm.Name]; err != nil {
			checks = append(checks, Check{Kind: "scripts", Arm: arm.Name, Name: "the proxies' scripts run without error", Detail: err.Error(), Verdict: Fail})
		}
	}
	if slices.ContainsFunc(checks, func(c Check) bool { return c.Verdict == Fail }) {
		return Fail, checks
	}
	return Pass, checks
}

func fellBehind(s *scenario.Scenario, arms []*measure.Arm) (late []Check) {
	limit := measure.Millis(s.MaxLag.Milliseconds())
	for _, arm := range arms {
		var how string
		switch kept, sent := arm.Schedule, arm.Total.Users.FirstAttempts; {
		case kept.WorstLag > limit:
			how = fmt.Sprintf("by %s, and max_lag is %s", kept.WorstLag, limit)
		case kept.Late > max(10, sent/5):
			how = fmt.Sprintf("on %d of %d requests", kept.Late, sent)
		case arm.Name == scenario.Control && kept.Troubled == kept.Excused && kept.Excused > max(10, sent/10):
			how = fmt.Sprintf("so often that %d of %d healthy requests failed", kept.Excused, sent)
		default:
			continue
		}
		late = append(late, Check{
			Kind: "schedule", Arm: arm.Name, Name: "the load keeps its schedule", Verdict: None,
			Detail: "the generator fell behind " + how + "; lower the rate, or use a quieter machine",
		})
	}
	return late
}
