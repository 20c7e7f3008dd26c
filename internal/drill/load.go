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
		c.stub(name, stub)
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

func (c *reachCheck) stub(name string, stub scenario.Stub) {
	if c.reached(name, stub.At) == nil {
		return
	}
	for _, callee := range stub.Optional {
		if !slices.ContainsFunc(c.work.Hops, func(hop *model.Hop) bool { return hop.Caller.Name == name && hop.Callee.Name == callee }) {
			c.idle(stub.At, "the scenario's traffic never makes %s call %s", name, callee).Helpf("Add traffic that does, or take it out of optional.")
		}
	}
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
	if requests := c.requests(); f.Percent > 0 && f.Percent < 1 && f.Percent*float64(requests) < 100 {
		c.idle(f.At, "a fault in %g%% of %d requests would probably strike none", f.Percent, requests).
			Helpf("The unit is percent, not a fraction: write %.6g for %.6[1]g%%, or send more requests.", 100*f.Percent)
	}
	switch takes := c.takenBy(f); {
	case !takes.requests:
		c.idle(f.At, "the scenario's traffic never reaches route %q of %s", f.Route, f.Service).Helpf("Add traffic that does, or remove this block.")
	case f.AfterCalls && !takes.callsOut:
		c.idle(f.At, "after_calls would have no effect: %s makes no calls here", f.Service).Helpf("Remove it.")
	case f.Count != "" && !takes.callsOut:
		c.idle(f.At, "count would have no effect: %s makes no calls here", f.Service).Helpf("Lose the count at a service further up.")
	case f.Count != "" && !takes.counts:
		c.idle(f.At, "count would have no effect: no count reaches %s", f.Service).Helpf("Lose the count at a service further down.")
	case (f.Mark != "" || f.NotRetryable) && !takes.callsIn:
		c.idle(f.At, "nothing would read the marks of %s: only users call it here", f.Service).Helpf("Have the traffic enter further up.")
	}
}

func (c *reachCheck) requests() (n int) {
	for _, phase := range c.work.Scenario.Phases {
		for _, traffic := range phase.Traffic {
			n += traffic.Count(phase)
		}
	}
	return n
}

// taken says what there is among the attempts that a fault applies to.
type taken struct {
	requests bool // any at all
	callsIn  bool // from another service
	counts   bool // that can carry a count of retries
	callsOut bool // for which the service makes calls
}

func (c *reachCheck) takenBy(f scenario.Fault) (t taken) {
	add := func(service string, route *model.Route, called, counted bool) {
		if service == f.Service && (f.Route == "" || route != nil && route.Name == f.Route) {
			t = taken{true, t.callsIn || called, t.counts || counted, t.callsOut || len(c.work.Calls(service, route)) > 0}
		}
	}
	for _, hop := range c.work.Hops {
		add(hop.Callee.Name, hop.Route, true, hop.Provenance.Counts || hop.Caller.HasProvenance())
	}
	for _, phase := range c.work.Scenario.Phases {
		for _, traffic := range phase.Traffic {
			add(traffic.Service, c.work.Route(traffic.Entry), false, c.work.Counted(traffic.Entry))
		}
	}
	return t
}
