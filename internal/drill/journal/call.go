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
	Mark     string // retrymesh-error, as the caller's proxy left it
	FromStub bool   // and not made up by a proxy
	TimedOut bool
}

// The outcomes that a drill tells apart.
const (
	OutcomeCapacity = "capacity"
	OutcomeBreaker  = "breaker"
	OutcomeAttempts = "attempts"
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

// CountLost reports whether a stub on the way to the call failed to forward a count of retries.
func (c *Call) CountLost() bool {
	dropped := false
	for above := c.Parent; above != nil; above = above.Call.Parent {
		// A tcp service never sees the count that it loses, so that may be further up.
		if dropped = dropped || above.CountOut != above.Count || !above.Call.Callee.HasProvenance(); dropped && above.Count != "" {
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

	// Provenance's headers, each empty if there was none.
	Count, CountOut string // retrymesh-retries, as it came and as the stub forwards it
	Mark, TrueMark  string // retrymesh-error, as the stub sent it and as its middleware wrote it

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
