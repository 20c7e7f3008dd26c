package model

import (
	"cmp"
	"time"
)

// Call is the settings for calling a service, as one block wrote them or as
// merged from several.
type Call struct {
	Timeout         *Setting[time.Duration]
	MinAttempt      *Setting[time.Duration]
	IdleTimeout     *Setting[time.Duration]
	ConnectTimeout  *Setting[time.Duration]
	ConnectAttempts *Setting[int]
	Retry           Retry
	Budget          Budget
	Breaker         Breaker
	Outlier         Outlier
}

// Retry is a retry block.
type Retry struct {
	Block         *Setting[struct{}] // the block itself, which asks for retries even when empty
	Owner         *Setting[bool]
	Attempts      *Setting[int]
	PerTryTimeout *Setting[time.Duration]
	On            *Setting[RetryOn]
	MaxBodyBytes  *Setting[int]
	BackoffBase   *Setting[time.Duration]
	BackoffMax    *Setting[time.Duration]
}

// RetryOn is the failures that are worth another attempt.
type RetryOn struct {
	ConnectFailure bool
	Reset          bool // includes per-try timeouts
	Any5xx         bool // includes what the proxy would report as a 5xx: resets and failed connects
	Statuses       []int
	GRPCCodes      []GRPCCode
}

// GRPCCode is a gRPC status that can be retried.
type GRPCCode struct {
	Name   string
	Number int
}

// GRPCUnavailable is the one gRPC status that is retried by default.
var GRPCUnavailable = GRPCCode{"unavailable", 14}

// RetriableGRPCCodes are the gRPC statuses that Envoy can retry.
var RetriableGRPCCodes = []GRPCCode{
	{"cancelled", 1}, {"deadline-exceeded", 4}, {"resource-exhausted", 8}, {"internal", 13}, GRPCUnavailable,
}

// Budget is a retry_budget block.
type Budget struct {
	Enabled *Setting[bool]
	Percent *Setting[float64]
	Burst   *Setting[int]
	Initial *Setting[int]
}

// InitialTokens is how many retries a new proxy may make before it has earned any.
func (b Budget) InitialTokens() int { return min(b.Initial.Or(b.Burst.Value), b.Burst.Value) }

// Breaker is a circuit_breaker block.
type Breaker struct {
	MaxRequests        *Setting[int]
	MaxConnections     *Setting[int]
	MaxPendingRequests *Setting[int]
	OpenAfter          *Setting[int]
	OpenFor            *Setting[time.Duration]
}

// Outlier is an outlier_detection block.
type Outlier struct {
	Enabled             *Setting[bool]
	ConsecutiveFailures *Setting[int]
	EjectionTime        *Setting[time.Duration]
	MaxEjectedPercent   *Setting[int]
	Count               *Setting[Counting]
}

// Counting says which failures count towards ejecting a host.
type Counting string

// The values of outlier_detection's count.
const (
	CountAll   Counting = "all"
	CountLocal Counting = "local" // only where no reply came
)

// Over returns c with each unset attribute taken from lower.
func (c Call) Over(lower Call) Call {
	return Call{
		Timeout:         cmp.Or(c.Timeout, lower.Timeout),
		MinAttempt:      cmp.Or(c.MinAttempt, lower.MinAttempt),
		IdleTimeout:     cmp.Or(c.IdleTimeout, lower.IdleTimeout),
		ConnectTimeout:  cmp.Or(c.ConnectTimeout, lower.ConnectTimeout),
		ConnectAttempts: cmp.Or(c.ConnectAttempts, lower.ConnectAttempts),
		Retry: Retry{
			Block:         cmp.Or(c.Retry.Block, lower.Retry.Block),
			Owner:         cmp.Or(c.Retry.Owner, lower.Retry.Owner),
			Attempts:      cmp.Or(c.Retry.Attempts, lower.Retry.Attempts),
			PerTryTimeout: cmp.Or(c.Retry.PerTryTimeout, lower.Retry.PerTryTimeout),
			On:            cmp.Or(c.Retry.On, lower.Retry.On),
			MaxBodyBytes:  cmp.Or(c.Retry.MaxBodyBytes, lower.Retry.MaxBodyBytes),
			BackoffBase:   cmp.Or(c.Retry.BackoffBase, lower.Retry.BackoffBase),
			BackoffMax:    cmp.Or(c.Retry.BackoffMax, lower.Retry.BackoffMax),
		},
		Budget: Budget{
			Enabled: cmp.Or(c.Budget.Enabled, lower.Budget.Enabled),
			Percent: cmp.Or(c.Budget.Percent, lower.Budget.Percent),
			Burst:   cmp.Or(c.Budget.Burst, lower.Budget.Burst),
			Initial: cmp.Or(c.Budget.Initial, lower.Budget.Initial),
		},
		Breaker: Breaker{
			MaxRequests:        cmp.Or(c.Breaker.MaxRequests, lower.Breaker.MaxRequests),
			MaxConnections:     cmp.Or(c.Breaker.MaxConnections, lower.Breaker.MaxConnections),
			MaxPendingRequests: cmp.Or(c.Breaker.MaxPendingRequests, lower.Breaker.MaxPendingRequests),
			OpenAfter:          cmp.Or(c.Breaker.OpenAfter, lower.Breaker.OpenAfter),
			OpenFor:            cmp.Or(c.Breaker.OpenFor, lower.Breaker.OpenFor),
		},
		Outlier: Outlier{
			Enabled:             cmp.Or(c.Outlier.Enabled, lower.Outlier.Enabled),
			ConsecutiveFailures: cmp.Or(c.Outlier.ConsecutiveFailures, lower.Outlier.ConsecutiveFailures),
			EjectionTime:        cmp.Or(c.Outlier.EjectionTime, lower.Outlier.EjectionTime),
			MaxEjectedPercent:   cmp.Or(c.Outlier.MaxEjectedPercent, lower.Outlier.MaxEjectedPercent),
			Count:               cmp.Or(c.Outlier.Count, lower.Outlier.Count),
		},
	}
}

// Backoff returns the range of the jittered wait between attempts. Where a
// merged base exceeds a merged max, the less specific of the two gives way.
func (r Retry) Backoff() (base, longest time.Duration) {
	base = r.BackoffBase.Value
	longest = r.BackoffMax.Or(10 * base)
	switch {
	case base <= longest:
		return base, longest
	case r.BackoffMax.Layer > r.BackoffBase.Layer:
		return longest, longest
	}
	return base, base
}

// LongestBackoff is the longest wait before the nth retry, counting from 1.
func (r Retry) LongestBackoff(n int) time.Duration {
	base, longest := r.Backoff()
	return min(base<<(n-1), longest)
}
