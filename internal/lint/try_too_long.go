package lint

import (
	"github.com/retrymesh/retrymesh/internal/diag"
	"github.com/retrymesh/retrymesh/model"
)

var tryTooLong = Rule{Code: "try-too-long", Severity: diag.Error, check: checkTryTooLong}

func checkTryTooLong(plan *model.Plan, r *reporter) {
	for hop := range plan.Hops() {
		try, timeout, path := hop.Call.Retry.PerTryTimeout, hop.Call.Timeout, model.Path{hop}
		if !tryExceedsTimeout(hop) || !r.isNew(try.At, path) {
			continue
		}
		r.onPath(try.At, path, "one attempt of %s may take %s, but the whole call only %s", hop, try.Value, timeout.Value).
			Notef(timeout.At, "this covers every attempt and the waits between").
			Helpf("Shorten per_try_timeout, or lengthen timeout.")
	}
}

// An inherited value speaks for many hops, and is cut to fit each.
func tryExceedsTimeout(hop *model.Hop) bool {
	try := hop.Call.Retry.PerTryTimeout
	return try.On() && try.Layer.ByCaller() && hop.Call.Timeout.Layer.ByCaller() && try.Value > hop.Time.Timeout
}
