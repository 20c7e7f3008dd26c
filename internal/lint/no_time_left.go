package lint

import (
	"github.com/retrymesh/retrymesh/internal/diag"
	"github.com/retrymesh/retrymesh/model"
)

var noTimeLeft = Rule{Code: "no-time-left", Severity: diag.Error, check: checkNoTimeLeft}

func checkNoTimeLeft(plan *model.Plan, r *reporter) {
	for hop := range plan.Hops() {
		if !starved(hop) {
			continue
		}
		t, path, at := hop.Time, model.Path{hop}, hop.Time.Limit.At
		switch {
		case t.Timeout >= hop.Call.MinAttempt.Value:
			at = hop.Call.Retry.PerTryTimeout.At
		case t.Cut() && t.Available.Above != nil && starved(t.Available.Above):
			continue // mending the hop above may mend this one
		case t.Cut():
			path, at = timePath(hop), hop.Pos()
		case at.IsZero():
			at = hop.Call.MinAttempt.At
		}
		if !r.isNew(at, path) {
			continue
		}
		finding := r.onPath(at, path, "%s gets %s, and no attempt starts with less than %s", hop, max(t.Try, 0), hop.Call.MinAttempt.Value).
			Notef(hop.Call.MinAttempt.At, "the least that an attempt needs").
			Helpf("Every call would be refused. Allow more time, or lower min_attempt or the caller's reserve.")
		if t.Cut() {
			noteAvailable(finding, hop)
		}
	}
}

func starved(hop *model.Hop) bool { return hop.Time.Try < hop.Call.MinAttempt.Value }
