package verdict

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/retrymesh/retrymesh/internal/drill/measure"
	"github.com/retrymesh/retrymesh/internal/drill/scenario"
	"github.com/retrymesh/retrymesh/model"
)

// trial is a drill that passes until a test edits it.
type trial struct {
	scenario.Scenario
	arm     *measure.Arm
	trouble error
}

func newTrial() *trial {
	phase := measure.Period{
		Name:  "after",
		Users: measure.Calls{FirstAttempts: 100, Recovery: &measure.Recovery{After: 4000}},
		Hops:  []measure.Hop{{Name: "web -> api", Calls: measure.Calls{Attempts: 30, Bound: new(model.Factor(30))}}},
	}
	link := measure.Link{Caller: "web", Callee: "api", Stubs: measure.StubCounts{Calls: 12, Arrived: 10, Attempts: 30}}
	link.Proxies.FirstAttempts, link.Proxies.Retries, link.Proxies.AdmissionRefusals = 12, 20, 2
	return &trial{
		Scenario: scenario.Scenario{MaxLag: scenario.DefaultMaxLag},
		arm:      &measure.Arm{Name: scenario.Policy, Total: phase, Phases: []measure.Period{phase}, Links: []measure.Link{link}},
	}
}

func (t *trial) expect(figure scenario.Figure, least, most float64) {
	t.Expectations = append(t.Expectations, scenario.Expectation{Arm: scenario.Policy, Phase: "after", Figure: figure, Least: least, Most: most})
}

func (t *trial) control(troubled, excused int) {
	t.arm.Name, t.arm.Schedule = scenario.Control, measure.Schedule{Troubled: troubled, Excused: excused}
}

func TestJudge(t *testing.T) {
	for _, c := range []struct {
		edit   func(*trial)
		want   Verdict
		detail string
	}{
		{func(*trial) {}, Pass, "both counted 30 attempts"},
		{func(t *trial) { t.arm.Phases[0].Hops[0].Attempts++ }, Fail, "web -> api got 31 hits in phase after, above its bound of 30"},
		{func(t *trial) { t.arm.Links[0].Proxies.Retries-- }, Fail, "proxies counted 29 attempts sent, but stubs received 30"},
		{func(t *trial) { t.arm.Links[0].Proxies.Retries++ }, Fail, "proxies counted 31 attempts sent, but stubs received 30"},
		{func(t *trial) { t.arm.Links[0].Proxies.Retries++; t.arm.Links[0].Stubs.MayBeLost++ }, Pass, "proxies sent 31 attempts and stubs received 30"},
		{func(t *trial) { t.arm.Links[0].Proxies.AdmissionRefusals++; t.arm.Links[0].Stubs.RefusedOnRetry++ }, Pass, "both counted 30 attempts"},
		{func(t *trial) { t.arm.Links[0].Stubs.Calls-- }, Fail, "stubs made 11 calls and 10 arrived, but proxies counted 12"},
		{func(t *trial) { t.trouble = errors.New("a script reported an error") }, Fail, "a script reported an error"},
		{func(t *trial) { t.expect(scenario.LatencyP99, math.Inf(-1), 100) }, Fail, "nothing was served"},
		{func(t *trial) { t.expect(scenario.Recovery, math.Inf(-1), 9000) }, Fail, "it had not recovered"},
		{func(t *trial) { t.expect(scenario.Recovery, 4000, math.Inf(1)) }, Pass, "it had not recovered"},
		{func(t *trial) { t.expect(scenario.Recovery, 5000, math.Inf(1)) }, Fail, "it had not recovered"},
		{func(t *trial) { t.control(3, 2) }, Fail, "with no fault"},
		{func(t *trial) { t.control(2, 2) }, Pass, "a pause of this machine accounts for 2"},
		{func(t *trial) { t.control(11, 11) }, None, "11 of 100 healthy requests failed"},
		{func(t *trial) { t.arm.Schedule.Late = 21 }, None, "fell behind on 21 of 100 requests"},
		{func(t *trial) { t.arm.Schedule.WorstLag = 251; t.expect(scenario.Served, 1, 1) }, None, "fell behind by 251ms"},
	} {
		trial := newTrial()
		c.edit(trial)
		got, checks := Judge(&trial.Scenario, []*measure.Arm{trial.arm}, map[scenario.Arm]error{scenario.Policy: trial.trouble})
		if got != c.want || !slices.ContainsFunc(checks, func(check Check) bool { return check.Verdict == c.want && strings.Contains(check.Detail, c.detail) }) {
			t.Errorf("got %s from %+v, want %s with %q", got, checks, c.want, c.detail)
		}
	}
}
