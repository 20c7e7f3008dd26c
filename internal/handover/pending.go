package handover

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Pending is a new owner that does not retry yet.
type Pending struct {
	Hop        string    // like "web -> api (search)"
	From       []string  // the old owners on its paths that hold it longest, one above and one below at most
	WaitingFor string    // a clause, like "calls in flight on web -> api to end"
	Since      time.Time // when the policy made it an owner
	Until      time.Time // when it starts, at the latest
}

// Pending returns the handovers under way, by hop.
func (t *Tracker) Pending() (pending []Pending) {
	for _, o := range t.owners {
		if o.started {
			continue
		}
		last := o.last()
		p := Pending{Hop: o.label, WaitingFor: last.String(), Since: o.since, Until: last.until()}
		for _, b := range o.blockers {
			p.From = append(p.From, b.label)
		}
		pending = append(pending, p)
	}
	slices.SortFunc(pending, func(a, b Pending) int { return cmp.Compare(a.Hop, b.Hop) })
	return pending
}

func (b blocker) String() string {
	const shown = 3
	switch {
	case !b.released.IsZero() && b.side == above:
		return "calls in flight on " + b.label + " to end"
	case !b.released.IsZero() || len(b.lagging) == 0:
		return b.caller + "'s proxies to stop retrying"
	case len(b.lagging) > shown:
		return fmt.Sprintf("%s's proxies to acknowledge: %s and %d more", b.caller, strings.Join(b.lagging[:shown], ", "), len(b.lagging)-shown)
	}
	return b.caller + "'s proxies to acknowledge: " + strings.Join(b.lagging, ", ")
}
