// Package drill plays scenarios on real Envoys and stub services, and judges the result.
package drill

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/retrymesh/retrymesh/internal/drill/measure"
	"github.com/retrymesh/retrymesh/internal/drill/rig"
	"github.com/retrymesh/retrymesh/internal/drill/scenario"
	"github.com/retrymesh/retrymesh/internal/drill/verdict"
	"github.com/retrymesh/retrymesh/internal/drill/workload"
	"github.com/retrymesh/retrymesh/internal/overlay"
	"github.com/retrymesh/retrymesh/model"
)

// Drill is a scenario that is ready to run.
type Drill struct {
	scenario *scenario.Scenario
	arms     []measure.Run // with no journals yet
	notes    []string
}

// Result is how a drill went.
type Result struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Seed        int             `json:"seed"`
	Watched     string          `json:"watched"` // the service that summaries follow
	Verdict     verdict.Verdict `json:"verdict"`
	Checks      []verdict.Check `json:"checks"`
	Notes       []string        `json:"notes,omitempty"` // how the rig differs from the policy
	Arms        []*measure.Arm  `json:"arms"`

	Scenario *scenario.Scenario `json:"-"`
	Plan     *model.Plan        `json:"-"` // the part that ran
}

// Arm returns an arm's figures, or nil if it was not run.
func (r *Result) Arm(name scenario.Arm) *measure.Arm {
	if i := slices.IndexFunc(r.Arms, func(arm *measure.Arm) bool { return arm.Name == name }); i >= 0 {
		return r.Arms[i]
	}
	return nil
}

// Prepare lays a scenario over a plan, and over the one that it replaces unless
// that is nil. It starts nothing, and refuses a drill that is too large for one machine.
func Prepare(s *scenario.Scenario, plan, old *model.Plan) (*Drill, error) {
	d := &Drill{scenario: s}
	for _, arm := range []struct {
		name     scenario.Arm
		plan     *model.Plan
		scenario *scenario.Scenario
	}{
		{scenario.Unguarded, overlay.Unguarded(plan), s},
		{scenario.Old, old, s},
		{scenario.Policy, plan, s},
		{scenario.Control, plan, s.Healthy()},
	} {
		if arm.plan == nil || arm.name != scenario.Old && !slices.Contains(s.Arms, arm.name) {
			continue
		}
		work, err := workload.New(arm.plan, arm.scenario)
		if err == nil {
			err = checkSize(arm.name, work.Size())
		}
		switch {
		case err != nil && arm.name == scenario.Old && s.Focus != "":
			// Nobody chose this traffic, so it is no one's mistake if a new service has no past.
			d.notes = append(d.notes, fmt.Sprintf("The old policy was not run: %v.", err))
		case err != nil:
			return nil, fmt.Errorf("%s, %s arm: %w", s.Name, arm.name, err)
		default:
			d.arms = append(d.arms, measure.Run{Arm: arm.name, Work: work})
		}
	}
	return d, nil
}

// Run plays each arm on proxies and stubs of its own, telling progress how it goes. It leaves nothing running.
func (d *Drill) Run(ctx context.Context, envoy rig.Envoy, progress func(string)) (*Result, error) {
	work := d.arms[len(d.arms)-1].Work
	result := &Result{
		Name: d.scenario.Name, Description: d.scenario.Description, Seed: d.scenario.Seed, Watched: d.watched(work),
		Notes: append(differences(work), d.notes...), Scenario: d.scenario, Plan: reached(work),
	}
	var (
		runs    []*run
		longest time.Duration
	)
	for batch := range slices.Chunk(d.arms, d.armsAtOnce()) {
		played, err := play(ctx, batch, envoy, func(text string) { progress(d.scenario.Name + ": " + text) })
		if err != nil {
			return nil, err
		}
		for _, r := range played {
			runs, longest = append(runs, r), max(longest, r.Journal.Length())
		}
	}
	trouble := map[scenario.Arm]error{}
	for _, r := range runs {
		arm := r.Measure()
		arm.Timeline, arm.Links, trouble[r.Arm] = r.Timeline(result.Watched, longest), r.links, r.trouble
		result.Arms = append(result.Arms, arm)
	}
	result.Verdict, result.Checks = verdict.Judge(d.scenario, result.Arms, trouble)
	return result, nil
}

// watched is the first service to be failed or slowed, or else the first with limited slots, or else any that is called.
func (d *Drill) watched(work *workload.Workload) string {
	faults := d.scenario.Faults()
	if i := slices.IndexFunc(faults, scenario.Fault.Harms); i >= 0 {
		return faults[i].Service
	}
	var limited, called string
	for _, hop := range work.Hops {
		if called = hop.Callee.Name; d.scenario.Stubs[called].Slots > 0 {
			limited = cmp.Or(limited, called)
		}
	}
	return cmp.Or(limited, called, work.Services[0].Name)
}

// reached is the part of a plan that a workload runs.
func reached(work *workload.Workload) *model.Plan {
	placed := map[string]overlay.Placement{}
	for _, service := range work.Services {
		placed[service.Name] = overlay.Placement{}
	}
	return overlay.Readdressed(work.Plan, placed)
}

// differences says where the rig departs from the policy in a way that a user might not expect.
func differences(work *workload.Workload) (notes []string) {
	for _, s := range work.Services {
		if s.TLS != nil || s.Proxy != nil && s.Proxy.Inbound != nil && s.Proxy.Inbound.TLS != nil {
			notes = append(notes, s.Name+" was called without tls.")
		}
		if hosts := work.Hosts(s); hosts < len(s.Endpoints) {
			notes = append(notes, fmt.Sprintf("%s ran on %d of its %d hosts.", s.Name, hosts, len(s.Endpoints)))
		}
	}
	return notes
}
