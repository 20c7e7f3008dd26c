package handover

import (
	"cmp"
	"slices"
	"time"

	"github.com/retrymesh/retrymesh/model"
)

// blocker is an old owner on one of a new owner's paths.
type blocker struct {
	*owner
	side side
}

// side is where the old owner is.
type side int

const (
	above side = iota
	below
)

// until is when it stops blocking. Before its proxies have answered, that is the latest it can be.
func (b blocker) until() time.Time {
	released := cmp.Or(b.released, b.since.Add(patience))
	if b.side == above {
		released = later(released.Add(b.timeout), b.busy)
	}
	return released.Add(margin)
}

// last returns the blocker that a waiting owner has longest to wait for.
func (o *owner) last() blocker {
	return slices.MaxFunc(o.blockers, func(a, b blocker) int { return a.until().Compare(b.until()) })
}

// findBlockers gives each hop the old owner on each side of it that blocks
// longest. Those go first, so one walk of the graph for each side is enough.
func findBlockers(plan *model.Plan, retired []*owner, now time.Time) map[*model.Hop][]blocker {
	callers := map[*model.Route][]*model.Hop{}
	for hop := range plan.Hops() {
		callers[hop.Route] = append(callers[hop.Route], hop)
	}
	found := map[*model.Hop][]blocker{}
	for _, side := range []side{above, below} {
		slices.SortFunc(retired, func(a, b *owner) int {
			return cmp.Or(blocker{b, side}.until().Compare(blocker{a, side}.until()), cmp.Compare(a.label, b.label))
		})
		w := walk{plan, callers, side, map[*model.Route]bool{}, map[*model.Hop]bool{}}
		for _, old := range retired {
			if b := (blocker{old, side}); now.Before(b.until()) {
				w.from(old.hopName, func(hop *model.Hop) { found[hop] = append(found[hop], b) })
			}
		}
	}
	return found
}

// walk goes away from old owners on one side, and passes no route or hop twice.
type walk struct {
	plan       *model.Plan
	callers    map[*model.Route][]*model.Hop
	side       side
	seenRoutes map[*model.Route]bool
	seenHops   map[*model.Hop]bool
}

// from starts at a hop that the plan may no longer have. It then assumes the most of it.
func (w walk) from(name hopName, visit func(*model.Hop)) {
	caller, callee := w.plan.Caller(name.caller), w.plan.Caller(name.callee)
	var hop *model.Hop
	if caller != nil {
		hop = caller.Hop(name.callee, name.route)
	}
	switch {
	case hop != nil:
		w.beyond(hop, visit)
	case w.side == above && callee != nil:
		w.through(callee.Service, callee.Service.CatchAll(), visit)
	case w.side == below && caller != nil:
		for _, route := range caller.Service.Routes {
			w.through(caller.Service, route, visit)
		}
	}
}

func (w walk) beyond(hop *model.Hop, visit func(*model.Hop)) {
	if w.side == above {
		w.through(hop.Callee, hop.Route, visit)
		return
	}
	for _, route := range hop.Caller.Routes {
		if hop.MadeBy(route) {
			w.through(hop.Caller, route, visit)
		}
	}
}

func (w walk) through(service *model.Service, route *model.Route, visit func(*model.Hop)) {
	if w.seenRoutes[route] {
		return
	}
	w.seenRoutes[route] = true
	next := w.callers[route]
	if w.side == above {
		next = nil
		for _, link := range w.plan.Caller(service.Name).Links {
			next = append(next, link.Hops...)
		}
		next = slices.DeleteFunc(next, func(hop *model.Hop) bool { return !hop.MadeBy(route) })
	}
	for _, hop := range next {
		if !w.seenHops[hop] {
			w.seenHops[hop] = true
			visit(hop)
			w.beyond(hop, visit)
		}
	}
}
