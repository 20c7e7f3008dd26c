// Package scenario says what a drill does to a mesh and what it expects, and reads that from HCL.
//
// A scenario knows services and routes by name only, so one can be played on several plans.
package scenario

import (
	"math"
	"slices"
	"time"

	"github.com/retrymesh/retrymesh/model"
)

// DefaultMaxLag is how late a request may be sent before a run is no longer the one that was asked for.
const DefaultMaxLag = 250 * time.Millisecond

// Scenario is one drill.
type Scenario struct {
	Name, Description string
	Seed              int
	Arms              []Arm
	MaxLag            time.Duration
	Focus             string          // if set, stubs make only the calls that lead to this service
	Stubs             map[string]Stub // by service; the zero Stub for the rest
	Phases            []Phase
	Expectations      []Expectation
}

// Arm is one of the configurations on which a scenario is played.
type Arm string

// The arms.
const (
	Unguarded Arm = "unguarded" // every hop that asks retries, and nothing limits it
	Old       Arm = "old"       // the policy that is being replaced
	Policy    Arm = "policy"
	Control   Arm = "control" // the policy with no fault
)

// ChosenArms are the arms that can be asked for by name, in the order in which they are shown.
var ChosenArms = []Arm{Unguarded, Policy, Control}

// Stub is how the stand-in for a service behaves when it is healthy.
type Stub struct {
	At                 model.Pos
	Hosts              int  // 0 to follow the policy
	Slots              int  // requests that each host works on at once; 0 for any number
	Queue              *int // requests that may wait for a slot; nil for any number
	ServiceTime        time.Duration
	IgnoreCancellation bool
	Optional           []string // the callees that it can do without
}

// Phase is a stretch of a drill. It lasts for its Duration, and until its counted requests have ended.
type Phase struct {
	Name     string
	Duration time.Duration
	Traffic  []Traffic
	Faults   []Fault
}

// Entry is where a request starts.
type Entry struct {
	Service    string
	Route      string
	Background bool // a job that makes the service's background calls
}

// Traffic is a stream of requests: Rate a second, or else Requests of them, Lanes at a time.
type Traffic struct {
	Entry
	At              model.Pos
	Rate            float64
	Requests, Lanes int
	Timeout         time.Duration // how long a user waits; 0 to follow the policy
}

// Count is how many requests t sends in a phase.
func (t Traffic) Count(phase Phase) int {
	if t.Rate == 0 {
		return t.Requests
	}
	return int(math.Ceil(t.Rate * float64(phase.Duration.Milliseconds()) / 1000))
}

// Healthy returns s without its faults.
func (s *Scenario) Healthy() *Scenario {
	healthy := *s
	healthy.Phases = slices.Clone(s.Phases)
	for i := range healthy.Phases {
		healthy.Phases[i].Faults = nil
	}
	return &healthy
}

// Faults returns the faults of every phase.
func (s *Scenario) Faults() (all []Fault) {
	for _, phase := range s.Phases {
		all = append(all, phase.Faults...)
	}
	return all
}

// Recovering reports whether a phase has no fault and follows one that has.
func (s *Scenario) Recovering(phase int) bool {
	return phase > 0 && len(s.Phases[phase].Faults) == 0 && len(s.Phases[phase-1].Faults) > 0
}
