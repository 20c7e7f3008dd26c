package lint

import (
	"fmt"
	"time"

	"github.com/retrymesh/retrymesh/internal/diag"
	"github.com/retrymesh/retrymesh/model"
)

var attemptsCannotFit = Rule{Code: "attempts-cannot-fit", Severity: diag.Warning, Waivable: true, check: checkAttemptsCannotFit}

func checkAttemptsCannotFit(plan *model.Plan, r *reporter) {
	for hop := range plan.Hops() {
		if !hop.Retries() || hop.Time.Timeout == model.Unlimited || starved(hop) || tryExceedsTimeout(hop) {
			continue
		}
		need := needOf(hop)
		if need.total() <= hop.Time.Timeout {
			continue
		}
		retry, path, at := hop.Call.Retry, model.Path{hop}, hop.Pos()
		if hop.Time.Cut() {
			path = timePath(hop)
		}
		// An inherited line suits other hops, so the finding goes to the team whose hop it does not suit.
		if try := retry.PerTryTimeout; try.On() && try.Layer.ByCaller() {
			at = try.At
		}
		if !r.isNew(at, path) {
			continue
		}
		finding := r.onPath(at, path, "%d attempts of %s need %s, but it has %s", hop.Attempts, hop, need.total(), hop.Time.Timeout).
			Helpf("The last attempt may never start: %s. %s", need, need.remedy(hop.Time.Timeout))
		if retry.PerTryTimeout.On() {
			finding.Notef(retry.PerTryTimeout.At, "an attempt may take %s", need.try)
		}
		finding.Notef(retry.Attempts.At, "%d attempts", hop.Attempts).
			Notef(retry.BackoffBase.At, "the waits add up to %s at most", need.waits).
			Notef(hop.Call.MinAttempt.At, "the last needs this much to start")
		if hop.Time.Cut() {
			noteAvailable(finding, hop)
		} else {
			finding.Notef(hop.Time.Limit.At, "the whole call has %s", hop.Time.Timeout)
		}
	}
}

// need is the time that must pass, at worst, before a hop's last attempt can start.
type need struct {
	retries          time.Duration // a count
	try, waits, last time.Duration
}

func needOf(hop *model.Hop) need {
	n := need{retries: time.Duration(hop.Attempts - 1), last: hop.Call.MinAttempt.Value}
	// With no per_try_timeout only failures that come early are retried, and those take no set time.
	if hop.Call.Retry.PerTryTimeout.On() {
		n.try = hop.Time.Try
	}
	for retry := 1; retry < hop.Attempts; retry++ {
		n.waits += hop.Call.Retry.LongestBackoff(retry)
	}
	return n
}

func (n need) total() time.Duration { return n.retries*n.try + n.waits + n.last }

func (n need) String() string {
	rest := fmt.Sprintf("%s of backoff + %s of min_attempt", n.waits, n.last)
	if n.try == 0 {
		return rest
	}
	return fmt.Sprintf("%d x %s + %s", n.retries, n.try, rest)
}

func (n need) remedy(timeout time.Duration) string {
	if fitting := ((timeout - n.waits - n.last) / n.retries).Truncate(time.Millisecond); fitting >= n.last {
		return fmt.Sprintf("Set per_try_timeout to %s or less, make fewer attempts, or allow more time.", fitting)
	}
	return "Shorten the backoff, make fewer attempts, or allow more time."
}
