package model

import (
	"math"
	"time"
)

// Unlimited is a time that nothing limits.
const Unlimited time.Duration = math.MaxInt64

// Timing is how long a hop's calls may take, and where that came from.
type Timing struct {
	Timeout   time.Duration // the whole call, or Unlimited
	Try       time.Duration // one attempt, or Unlimited
	Idle      time.Duration // a quiet stream, or Unlimited
	Available Available

	// Limit is the setting that gives Timeout unless less is available: a
	// timeout, or the callee's deadline if Raised. It is nil if none applies.
	Limit  *Setting[time.Duration]
	Raised bool
}

// Cut reports whether the timeout is what was available rather than its Limit.
func (t Timing) Cut() bool { return t.Limit != nil && t.Timeout < t.Limit.Value }

// Available is the time that a hop's caller has for it.
type Available struct {
	Time     time.Duration           // after the caller's reserve; may be negative or Unlimited
	Above    *Hop                    // the hop directly above that leaves the most, if any
	Deadline *Setting[time.Duration] // the caller's deadline, if that is the limit rather than Above's attempt
}
