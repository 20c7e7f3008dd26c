package measure

import (
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/retrymesh/retrymesh/internal/drill/journal"
	"github.com/retrymesh/retrymesh/internal/drill/scenario"
	"github.com/retrymesh/retrymesh/model"
)

// Calls is what became of some calls, as the stubs at both ends saw it.
type Calls struct {
	FirstAttempts int           `json:"first_attempts"` // calls made, whether or not they got through
	Attempts      int           `json:"attempts"`       // that reached a stub: the hits
	Healthy       int           `json:"healthy"`        // the calls there would be if nothing failed
	Bound         *model.Factor `json:"bound"`          // on Attempts; nil if there is none
	CountLost     int           `json:"count_lost"`     // those of Healthy whose share of Bound is the one for a lost count
	Amplification float64       `json:"amplification"`  // Attempts for each of Healthy
	Served        int           `json:"served"`         // within the deadline

	Retries           int `json:"retries"`
	Rescued           int `json:"rescued"`
	RefusedRetries    int `json:"refused_retries"`
	AdmissionRefusals int `json:"admission_refusals"`
	BreakerRefusals   int `json:"breaker_refusals"`
	Timeouts          int `json:"timeouts"`

	ServedLatency  *Latency  `json:"served_latency"`
	RefusedLatency *Latency  `json:"refused_latency"`
	FailedLatency  *Latency  `json:"failed_latency"`
	Recovery       *Recovery `json:"recovery,omitempty"` // in a phase that follows a fault
}

// ServedPercent is the share of the calls that were served.
func (c Calls) ServedPercent() float64 {
	return 100 * float64(c.Served) / float64(max(1, c.FirstAttempts))
}

// Refusals is the calls that a proxy turned away.
func (c Calls) Refusals() int { return c.AdmissionRefusals + c.BreakerRefusals }

// Latency is how long some calls took.
type Latency struct {
	P50 Millis `json:"p50_ms"`
	P99 Millis `json:"p99_ms"`
	Max Millis `json:"max_ms"`
}

// Recovery is how long after a fault's end calls were being served again.
type Recovery struct {
	Recovered bool   `json:"recovered"`
	After     Millis `json:"after_ms"` // the length of the phase, if they never were
}

func (p period) count(calls []*journal.Call, a allowance) Calls {
	c := Calls{Healthy: a.healthy}
	var served, refused, failed []time.Duration
	for _, call := range calls {
		c.add(call)
		switch took := call.End - call.Start; {
		case call.Reply.Served:
			served = append(served, took)
		case isRefused(call):
			refused = append(refused, took)
		default:
			failed = append(failed, took)
		}
	}
	c.ServedLatency, c.RefusedLatency, c.FailedLatency = latency(served), latency(refused), latency(failed)
	c.Amplification = float64(c.Attempts) / float64(max(1, c.Healthy))
	if p.Arm != scenario.Unguarded && a.bound != model.Unbounded {
		c.Bound, c.CountLost = &a.bound, a.countLost
	}
	if p.recovering && len(calls) > 0 {
		c.Recovery = p.recovery(calls)
	}
	return c
}

func (c *Calls) add(call *journal.Call) {
	reply, retries := call.Reply, proxyRetries(call)
	if call.AppAttempt == 1 {
		c.FirstAttempts++
	} else {
		retries++
	}
	c.Attempts += len(call.Attempts)
	c.Retries += retries
	switch {
	case reply.Served:
		c.Served++
		c.Rescued += min(1, retries)
	case isRefused(call) && reply.Outcome == journal.OutcomeBreaker:
		c.BreakerRefusals++
	case isRefused(call):
		c.AdmissionRefusals++
	case reply.Outcome == journal.OutcomeBudget, reply.Outcome == journal.OutcomeBreaker, reply.Outcome == journal.OutcomeDeadline && reply.FromStub:
		c.RefusedRetries++
	case reply.Outcome == journal.OutcomeAttempts && reply.FromStub && mayRetry(call) && proxyRetries(call) < call.Hop.MostAttempts()-1: // by a mark
		c.RefusedRetries++
	}
	if reply.TimedOut {
		c.Timeouts++
	}
}

func isRefused(call *journal.Call) bool {
	outcome := call.Reply.Outcome
	return outcome == journal.OutcomeCapacity || outcome == journal.OutcomeBreaker && len(call.Attempts) == 0
}

// mayRetry reports whether the caller's proxy is entitled to retry a call, given the count that it went with.
func mayRetry(call *journal.Call) bool {
	hop := call.Hop
	if hop == nil || hop.MostAttempts() == 1 {
		return false
	}
	if !hop.Provenance.Counts {
		return true
	}
	if count, err := strconv.ParseUint(call.Parent.CountOut, 10, 32); err == nil && !hop.Caller.Proxy.Edge {
		return count == 0
	}
	return hop.Retries() || hop.Provenance.StartsCount
}

// proxyRetries leaves out re-dials, but not a retry that followed a failed connect.
func proxyRetries(call *journal.Call) int {
	retries := max(0, len(call.Attempts)-1)
	if mayRetry(call) {
		for _, attempt := range call.Attempts {
			retries = max(retries, attempt.Number-1)
		}
	}
	return retries
}

func latency(times []time.Duration) *Latency {
	if len(times) == 0 {
		return nil
	}
	slices.Sort(times)
	rank := func(share float64) Millis { return millis(times[int(math.Ceil(share*float64(len(times))))-1]) }
	return &Latency{P50: rank(0.5), P99: rank(0.99), Max: rank(1)}
}

// recovery finds the first moment after which no call fails for a second, or
// for half of a shorter phase. So one lucky call is no recovery, and one stray failure later is no relapse.
func (p period) recovery(calls []*journal.Call) *Recovery {
	phase := p.span
	steady := min(time.Second, (phase.End-phase.Start)/2)
	since, proven := phase.Start, false
	for _, call := range calls { // in the order in which they began
		switch {
		case call.Reply.Served:
			proven = true
		case call.Hop != nil && call.AppAttempt < call.Hop.AppAttempts.Or(1): // its caller tries again
		case proven && metLimit(call) && p.pauses.disturbed(call.Request):
		case proven && call.Start-since >= steady:
			return &Recovery{true, millis(since - phase.Start)}
		default:
			since, proven = call.Start, false
		}
	}
	if proven && phase.End-since >= steady {
		return &Recovery{true, millis(since - phase.Start)}
	}
	return &Recovery{false, millis(phase.End - phase.Start)}
}
