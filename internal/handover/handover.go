// Package handover decides when a hop that has become an owner may start to retry.
//
// It waits until the connected proxies of each old owner on its paths have given
// retries up. If the old owner is above it, it also waits out that owner's timeout:
// a call in flight there keeps its retries, and each would be multiplied below. Calls
// in flight below it need no wait, since they serve calls that it will never retry.
package handover

import (
	"cmp"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/retrymesh/retrymesh/model"
)

const (
	// patience is how long a proxy may take to acknowledge before the handover goes on without it.
	patience = 30 * time.Second
	// margin covers Envoy's workers, which get new routes just after the acknowledgement.
	margin = 250 * time.Millisecond
	// streamWait stands in for the timeout of a streaming route, which is retried only until its response starts.
	streamWait = time.Minute
	// reconnection is how long proxies take to come back to a restarted server.
	reconnection = 3 * time.Second
	// recheck is how often lagging proxies are asked after.
	recheck = 20 * time.Millisecond
)

// Tracker follows owners from plan to plan. It reads no clock, and is not safe for concurrent use.
type Tracker struct {
	// Lagging names a service's connected proxies that have yet to acknowledge the last plan served.
	Lagging func(service string) []string
	Log     *slog.Logger

	plan    *model.Plan
	owners  map[hopName]*owner
	retired map[hopName]*owner
	absent  time.Time // until when proxies may be about to connect
}

// Resume starts from the plan that an earlier run of the server left its proxies with.
func (t *Tracker) Resume(plan *model.Plan, now time.Time) {
	t.SetPlan(plan, now)
	t.absent = now.Add(reconnection)
}

// SetPlan takes a new plan, which must be served before the next call to Advance.
func (t *Tracker) SetPlan(plan *model.Plan, now time.Time) {
	before := t.owners
	t.plan, t.owners = plan, map[hopName]*owner{}
	for hop := range plan.Hops() {
		if !hop.Role.Owns() {
			continue
		}
		name := nameOf(hop)
		o := cmp.Or(before[name], &owner{hopName: name, label: hop.String(), since: now})
		delete(before, name)
		if o.started {
			o.busy = later(o.busy, now.Add(o.timeout))
		}
		if o.hop, o.timeout = hop, hop.Time.Timeout; o.timeout == model.Unlimited {
			o.timeout = streamWait
		}
		t.owners[name] = o
	}
	for _, o := range before {
		if o.started {
			t.retire(o, now)
		}
	}
	t.settle(now)
	for _, p := range t.Pending() {
		if p.Since.Equal(now) {
			t.Log.Info("a new owner waits to retry", "hop", p.Hop, "from", p.From)
		}
	}
}

func (t *Tracker) retire(o *owner, now time.Time) {
	if t.retired == nil {
		t.retired = map[hopName]*owner{}
	}
	if earlier := t.retired[o.hopName]; earlier != nil {
		o.busy = later(o.busy, earlier.busy, cmp.Or(earlier.released, now).Add(earlier.timeout))
	}
	o.hop, o.since = nil, now
	t.retired[o.hopName] = o
}

// Advance starts the owners whose wait is over. It reports whether any
// did, and when to call it again, which is zero if there is no need.
func (t *Tracker) Advance(now time.Time) (started bool, again time.Time) {
	if now.Before(t.absent) {
		return false, t.absent
	}
	due, lagging := false, map[string][]string{}
	for _, o := range t.retired {
		if !o.released.IsZero() {
			continue
		}
		if _, asked := lagging[o.caller]; !asked {
			lagging[o.caller] = t.Lagging(o.caller)
		}
		if o.lagging = lagging[o.caller]; len(o.lagging) > 0 {
			if now.Sub(o.since) < patience {
				again = now.Add(recheck)
				continue
			}
			t.Log.Warn("proxies have not acknowledged giving up retries; the handover goes on without them", "hop", o.label, "nodes", o.lagging)
		}
		o.released, due = now, true
	}
	if next := t.nextStart(); due || !next.IsZero() && !now.Before(next) {
		started = t.settle(now)
	}
	if next := t.nextStart(); again.IsZero() || !next.IsZero() && next.Before(again) {
		again = next
	}
	return started, again
}

// Waiting returns the hops of the last plan that must not retry yet.
func (t *Tracker) Waiting() map[*model.Hop]bool {
	waiting := map[*model.Hop]bool{}
	for _, o := range t.owners {
		if !o.started {
			waiting[o.hop] = true
		}
	}
	return waiting
}

// settle finds what each waiting owner still waits for, and starts those with nothing.
func (t *Tracker) settle(now time.Time) (started bool) {
	maps.DeleteFunc(t.retired, func(_ hopName, o *owner) bool { return !now.Before(blocker{o, above}.until()) })
	var blockers map[*model.Hop][]blocker
	if len(t.retired) > 0 && len(t.Waiting()) > 0 {
		blockers = findBlockers(t.plan, slices.Collect(maps.Values(t.retired)), now)
	}
	for _, o := range t.owners {
		if o.started {
			continue
		}
		waited := len(o.blockers) > 0
		if o.blockers = blockers[o.hop]; len(o.blockers) == 0 {
			o.started, started = true, true
			if waited {
				t.Log.Info("a new owner starts to retry", "hop", o.label, "waited", now.Sub(o.since).Round(time.Millisecond))
			}
		}
	}
	return started
}

// nextStart is the earliest time at which a waiting owner may start, or zero if none waits.
func (t *Tracker) nextStart() (next time.Time) {
	for _, o := range t.owners {
		if !o.started {
			if until := o.last().until(); next.IsZero() || until.Before(next) {
				next = until
			}
		}
	}
	return next
}
