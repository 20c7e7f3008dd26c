// Package measure turns the journal of a run into figures. It judges nothing.
//
// A call belongs to the phase in which its user's request was sent, however
// late it comes. Queues, concurrency and wasted work go by the clock.
package measure

import (
	"math"
	"time"

	"github.com/retrymesh/retrymesh/internal/drill/journal"
	"github.com/retrymesh/retrymesh/internal/drill/scenario"
	"github.com/retrymesh/retrymesh/internal/drill/workload"
	"github.com/retrymesh/retrymesh/model"
)

// Millis is a time in milliseconds.
type Millis float64

func millis(d time.Duration) Millis { return Millis(math.Round(float64(d)/1e4) / 100) }

// Arm is the figures of one run.
type Arm struct {
	Name     scenario.Arm `json:"name"`
	Total    Period       `json:"total"`
	Phases   []Period     `json:"phases"`
	Links    []Link       `json:"links"`
	Schedule Schedule     `json:"schedule"`
	Timeline Timeline     `json:"timeline"`
	Trace    *Step        `json:"trace"` // of the request that caused the most attempts
}

// Period is a phase, or the whole run.
type Period struct {
	Name     string    `json:"name,omitempty"`
	Start    Millis    `json:"start_ms"`
	End      Millis    `json:"end_ms"`
	Users    Calls     `json:"users"`
	Hops     []Hop     `json:"hops"`
	Services []Service `json:"services"`
}

// Hop is the calls on one hop.
type Hop struct {
	Name   string `json:"name"`
	Caller string `json:"caller"`
	Callee string `json:"callee"`
	Route  string `json:"route"`
	Calls
}

// Service is the calls that one service received, and what they did to it.
type Service struct {
	Name string `json:"name"`
	Calls
	Strain
}

// Service returns the figures of a service, which are zero if it did not run.
func (p Period) Service(name string) Service {
	for _, service := range p.Services {
		if service.Name == name {
			return service
		}
	}
	return Service{Name: name}
}

// Run is one arm, once its stubs have halted.
type Run struct {
	Arm     scenario.Arm
	Work    *workload.Workload
	Journal *journal.Journal
}

// Measure works out every figure but Links and Timeline.
func (r Run) Measure() *Arm {
	j, paused := r.Journal, r.pauses()
	arm := &Arm{Name: r.Arm, Schedule: r.schedule(paused), Trace: r.trace()}
	byPhase := make([][]*journal.Call, len(j.Phases))
	for _, call := range j.Calls {
		byPhase[call.Request.Phase] = append(byPhase[call.Request.Phase], call)
	}
	arrivals := r.arrivals()
	for i, span := range j.Phases {
		p := period{Run: r, span: span, clock: span, pauses: paused, recovering: r.Work.Scenario.Recovering(i)}
		if i == len(j.Phases)-1 {
			p.clock.End = model.Unlimited // its requests outlast it
		}
		arm.Phases = append(arm.Phases, p.measure(r.Work.Scenario.Phases[i].Name, byPhase[i], arrivals))
	}
	whole := period{Run: r, span: journal.Span{End: j.Length()}, clock: journal.Span{End: model.Unlimited}}
	arm.Total = whole.measure("", j.Calls, arrivals)
	return arm
}

// arrivals returns the attempts that reached each service.
func (r Run) arrivals() map[string][]*journal.Attempt {
	arrivals := map[string][]*journal.Attempt{}
	for _, call := range r.Journal.Calls {
		arrivals[call.Callee.Name] = append(arrivals[call.Callee.Name], call.Attempts...)
	}
	return arrivals
}

type period struct {
	Run
	span, clock journal.Span
	pauses      pauses
	recovering  bool
}

func (p period) measure(name string, calls []*journal.Call, arrivals map[string][]*journal.Attempt) Period {
	byHop, byCallee, entered := map[*model.Hop][]*journal.Call{}, map[string][]*journal.Call{}, map[scenario.Entry]int{}
	for _, call := range calls {
		byHop[call.Hop] = append(byHop[call.Hop], call)
		byCallee[call.Callee.Name] = append(byCallee[call.Callee.Name], call)
		if call.Hop == nil {
			entered[call.Request.Entry]++
		}
	}
	allowed := map[string]allowance{}
	for entry, requests := range entered {
		allowed[entry.Service] = allowed[entry.Service].plus(entering(requests))
	}
	users := len(byHop[nil])
	measured := Period{
		Name: name, Start: millis(p.span.Start), End: millis(p.span.End), Hops: []Hop{},
		Users: p.count(byHop[nil], entering(users)),
	}
	for _, hop := range p.Work.Hops {
		a := p.allowanceOf(hop, entered, byHop[hop])
		allowed[hop.Callee.Name] = allowed[hop.Callee.Name].plus(a)
		measured.Hops = append(measured.Hops, Hop{hop.String(), hop.Caller.Name, hop.Callee.Name, hop.Route.Name, p.count(byHop[hop], a)})
	}
	for _, s := range p.Work.Services {
		measured.Services = append(measured.Services, Service{s.Name, p.count(byCallee[s.Name], allowed[s.Name]), strain(arrivals[s.Name], p.clock)})
	}
	return measured
}
