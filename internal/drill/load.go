package drill

import (
	"slices"

	"github.com/retrymesh/retrymesh/internal/diag"
	"github.com/retrymesh/retrymesh/internal/drill/scenario"
	"github.com/retrymesh/retrymesh/internal/drill/workload"
	"github.com/retrymesh/retrymesh/internal/load"
	"github.com/retrymesh/retrymesh/model"
)

// LoadScenario decodes a scenario, and also finds fault with any block that its traffic would never touch.
func LoadScenario(file load.File, plan *model.Plan, workers int) (*scenario.Scenario, diag.List) {
	s, findings := scenario.Decode(file, plan.Mesh, workers)
	if len(findings) > 0 {
		return nil, findings
	}
	work, err := workload.New(plan, s)
	if err != nil {
		return s, nil // it is too large, as Prepare will say
	}
	c := reachCheck{work: work}
	for name, stub := range s.Stubs {
		c.reached(name, stub.At)
	}
	for _, e := range s.Expectations {
		if e.Service != "" {
			c.reached(e.Service, e.At)
		}
	}
	for _, phase := range s.Phases {
		for _, t := range phase.Traffic {
			if t.Background && len(work.Calls(t.Service, nil)) == 0 {
				c.idle(t.At, "%s makes no background calls", t.Service)
			}
		}
	}
	for _, fault := range s.Faults() {
		c.fault(fault)
	}
	return s, c.findings.Sorted()
}

type reachCheck struct {
	work     *workload.Workload
	findings diag.List
}

func (c *reachCheck) idle(at model.Pos, format string, args ...any) *diag.Diagnostic {
	return c.findings.Add(diag.Errorf(load.CodeNotApplicable, at, format, args...))
}

// reached returns nil after reporting that the service does not run.
func (c *reachCheck) reached(name string, at model.Pos) *model.Service {
	service := c.work.Plan.Mesh.Service(name)
	if !slices.Contains(c.work.Services, service) {
		c.idle(at, "the scenario's traffic never reaches %s", name).Helpf("Add traffic that does, or remove this block.")
		return nil
	}
	return service
}

func (c *reachCheck) fault(f scenario.Fault) {
	service := c.reached(f.Service, f.At)
	if service == nil {
		return
	}
	if hosts := c.work.Hosts(service); f.Hosts > hosts {
		c.idle(f.At, "the fault is on %d hosts, and %s has %d", f.Hosts, f.Service, hosts).
			Helpf("Give it more: stub %q { hosts = %d }", f.Service, f.Hosts+1)
	}
	requested := slices.ContainsFunc(c.work.Hops, func(hop *model.Hop) bool { return hop.Callee == service && hop.Route.Name == f.Route })
	for _, phase := range c.work.Scenario.Phases {
		requested = requested || slices.ContainsFunc(phase.Traffic, func(t scenario.Traffic) bool { return t.Service == f.Service && t.Route == f.Route })
	}
	if f.Route != "" && !requested {
		c.idle(f.At, "the scenario's traffic never reaches route %q of %s", f.Route, f.Service).Helpf("Add traffic that does, or remove this block.")
	}
}
