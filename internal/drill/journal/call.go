package journal

import (
	"math/rand/v2"
	"time"

	"github.com/retrymesh/retrymesh/model"
)

// Call is a request as the program that sent it saw it.
type Call struct {
	ID         int
	Request    *Request
	Parent     *Attempt   // nil for a user's
	Hop        *model.Hop // nil for a user's
	Callee     *model.Service
	Route      *model.Route // nil for a background job
	AppAttempt int          // from 1; higher if the program is repeating a call that failed
	Start, End time.Duration
	Reply      Reply
	Attempts   []*Attempt

	key uint64
}

// Reply is how a call ended.
type Reply struct {
	Served   bool
	Status   string // like "503", "unavailable" or "no reply"
	Outcome  string // why a proxy stopped, if it said
	FromStub bool   // and not made up by a proxy
	TimedOut bool
}

// The outcomes that a drill tells apart.
const (
	OutcomeCapacity = "capacity"
	OutcomeBreaker  = "breaker"
	OutcomeBudget   = "budget"
	OutcomeDeadline = "deadline"
)

// Circles reports whether the call is for a route that is already being served above it.
func (c *Call) Circles() bool {
	for above := c.Parent; above != nil; above = above.Call.Parent {
		if above.Call.Route == c.Route {
			return true
		}
	}
	return false
}

// Attempt is a request as the stub that received it saw it.
type Attempt struct {
	Call   *Call
	Host   int
	Number int // within its call, from 1, counting those that are known to have reached no stub
	Nth    int // among its request's attempts on this hop, whoever repeated them

	Retries string // the count that provenance relies on, as it came

	Arrived, Ended time.Duration
	Started        time.Duration // when it got a slot; 0 if it never did
	Abandoned      time.Duration // when its caller left or its time ran out; 0 if neither came first
	Overslept      Span          // from the end of its service time until it noticed
	Shed           bool          // the queue was full
	Result         string
	Calls          []*Call

	key uint64
}

// Draw returns the attempt's nth random number from 0 to 1, which the seed and its place in the tree decide.
func (a *Attempt) Draw(n int) float64 { return rand.New(rand.NewPCG(a.key, uint64(n))).Float64() }
