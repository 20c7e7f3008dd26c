package middleware

import "net/http"

// Outcome is why the proxy gave up on a call. Test for one with [errors.Is], to choose a fallback.
type Outcome string

// The outcomes. A later proxy may report others.
const (
	ErrDeadline    Outcome = "deadline"    // time ran out, or too little was left for an attempt
	ErrCapacity    Outcome = "capacity"    // a limit on requests in flight refused it
	ErrBudget      Outcome = "budget"      // it failed, and the retry budget was spent
	ErrBreaker     Outcome = "breaker"     // the circuit breaker is open
	ErrAttempts    Outcome = "attempts"    // every attempt that was allowed failed
	ErrUnavailable Outcome = "unavailable" // no host answered
	ErrUndeclared  Outcome = "undeclared"  // the host is not a declared dependency
)

func (o Outcome) Error() string { return "retrymesh: the proxy stopped the call: " + string(o) }

// OutcomeOf returns the [Outcome] of a response, or nil if the proxy did not
// stop the call. The response may be a failure all the same: look at its status.
func OutcomeOf(response *http.Response) error {
	if response == nil {
		return nil
	}
	if outcome := response.Header.Get(outcomeHeader); outcome != "" {
		return Outcome(outcome)
	}
	return nil
}
