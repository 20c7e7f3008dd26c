package workload

import (
	"slices"

	"github.com/retrymesh/retrymesh/internal/drill/scenario"
	"github.com/retrymesh/retrymesh/model"
)

// leadingTo finds the hops of other services that end at one, or are above a hop that does.
func leadingTo(plan *model.Plan, service string) map[*model.Hop]bool {
	into := map[string][]*model.Hop{}
	for hop := range plan.Hops() {
		if hop.Caller.Name != service {
			into[hop.Callee.Name] = append(into[hop.Callee.Name], hop)
		}
	}
	leading := map[*model.Hop]bool{}
	for queue := into[service]; len(queue) > 0; queue = queue[1:] {
		below := queue[0]
		leading[below] = true
		into[below.Caller.Name] = slices.DeleteFunc(into[below.Caller.Name], func(above *model.Hop) bool {
			if below.MadeBy(above.Route) {
				queue = append(queue, above)
			}
			return below.MadeBy(above.Route)
		})
	}
	return leading
}

// EntriesAbove returns places, as high in the graph as there are, from which
// requests take every hop that leads to a service. It is empty if no other service calls it.
func EntriesAbove(plan *model.Plan, service string) ([]scenario.Entry, error) {
	w := empty(plan, &scenario.Scenario{Focus: service})
	called := map[*model.Route]bool{}
	for hop := range w.leading {
		called[hop.Route] = true
	}
	var entries []scenario.Entry
	taken := map[*model.Hop]bool{}
	// What is left after the first round has only a cycle above it, which may be entered anywhere.
	for _, topOnly := range []bool{true, false} {
		for _, s := range plan.Mesh.Services {
			inner := slices.ContainsFunc(s.Routes, func(route *model.Route) bool { return called[route] })
			for _, route := range append(slices.Clone(s.Routes), nil) {
				hops := w.findCalls(s.Name, route)
				fresh := slices.ContainsFunc(hops, func(hop *model.Hop) bool { return !taken[hop] })
				if !fresh || topOnly && inner && route != nil {
					continue
				}
				entry := scenario.Entry{Service: s.Name, Background: route == nil}
				if route != nil {
					entry.Route = route.Name
				}
				f, err := w.forecast(entry)
				if err != nil {
					return nil, err
				}
				for hop := range f.healthy {
					taken[hop] = true
				}
				entries = append(entries, entry)
			}
		}
	}
	return entries, nil
}
