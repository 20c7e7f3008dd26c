package lint

import (
	"slices"

	"github.com/retrymesh/retrymesh/model"
)

// cycleThrough returns a shortest cycle that starts with a cyclic hop, and every hop that shares some cycle with it.
func cycleThrough(plan *model.Plan, start *model.Hop) (cycle, tangle model.Path) {
	type step struct {
		hop  *model.Hop
		from *model.Route
	}
	into := map[*model.Route][]step{start.Route: {{hop: start}}} // the first is on a shortest way there
	var closing []*model.Route
	for queue := []*model.Hop{start}; len(queue) > 0; queue = queue[1:] {
		route := queue[0].Route
		for _, link := range plan.Caller(queue[0].Callee.Name).Links {
			for _, hop := range link.Hops {
				if !hop.Cyclic || !hop.MadeBy(route) {
					continue
				}
				if hop == start {
					closing = append(closing, route)
				} else if into[hop.Route] = append(into[hop.Route], step{hop, route}); len(into[hop.Route]) == 1 {
					queue = append(queue, hop)
				}
			}
		}
	}
	for route := closing[0]; route != nil; route = into[route][0].from {
		cycle = append(cycle, into[route][0].hop)
	}
	slices.Reverse(cycle)

	for queue := closing; len(queue) > 0; queue = queue[1:] {
		for _, s := range into[queue[0]] {
			tangle, queue = append(tangle, s.hop), append(queue, s.from)
		}
		delete(into, queue[0])
	}
	return cycle, tangle
}

// atOrAbove returns the hops that pass a test, and all those above them.
func atOrAbove(plan *model.Plan, test func(*model.Hop) bool) (hops model.Path) {
	into := map[*model.Route][]*model.Hop{}
	for hop := range plan.Hops() {
		if test(hop) {
			hops = append(hops, hop)
		} else {
			into[hop.Route] = append(into[hop.Route], hop)
		}
	}
	for i := 0; i < len(hops); i++ {
		for _, route := range hops[i].Caller.Routes {
			if len(into[route]) > 0 && hops[i].MadeBy(route) {
				hops = append(hops, into[route]...)
				delete(into, route)
			}
		}
	}
	return hops
}
