// Package workload works out, before anything runs, which calls a scenario's
// requests will make on a plan, and how many attempts the plan allows them.
package workload

import (
	"fmt"
	"maps"
	"slices"

	"github.com/retrymesh/retrymesh/internal/drill/scenario"
	"github.com/retrymesh/retrymesh/model"
)

// mostCalls is the most calls that one healthy request may make.
const mostCalls = 2000

// Workload is a scenario laid over a plan.
type Workload struct {
	Plan     *model.Plan
	Scenario *scenario.Scenario
	Hops     []*model.Hop     // those that are called, in the plan's order
	Services []*model.Service // those that are reached, by name

	leading   map[*model.Hop]bool // to the scenario's focus; nil if it has none
	requests  map[*model.Route]*Request
	made      map[work][]*model.Hop
	forecasts map[scenario.Entry]*forecast
}

// work is a route being served or, with no route, a service's background job.
type work struct {
	service string
	route   *model.Route
}

// New follows every request of a scenario through a plan. It fails if the plan lacks an entry, or if they fan out too far.
func New(plan *model.Plan, s *scenario.Scenario) (*Workload, error) {
	w := empty(plan, s)
	reached, called := map[string]bool{}, map[*model.Hop]bool{}
	for _, phase := range s.Phases {
		for _, traffic := range phase.Traffic {
			f, err := w.forecast(traffic.Entry)
			if err != nil {
				return nil, err
			}
			reached[traffic.Service] = true
			for hop := range f.healthy {
				reached[hop.Callee.Name], called[hop] = true, true
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(reached)) {
		w.Services = append(w.Services, plan.Mesh.Service(name))
		for _, link := range plan.Caller(name).Links {
			w.Hops = append(w.Hops, slices.DeleteFunc(slices.Clone(link.Hops), func(hop *model.Hop) bool { return !called[hop] })...)
		}
	}
	return w, nil
}

func empty(plan *model.Plan, s *scenario.Scenario) *Workload {
	w := &Workload{
		Plan: plan, Scenario: s,
		requests: map[*model.Route]*Request{}, made: map[work][]*model.Hop{}, forecasts: map[scenario.Entry]*forecast{},
	}
	if s.Focus != "" {
		w.leading = leadingTo(plan, s.Focus)
	}
	return w
}

// Route returns the route that serves an entry's requests, which is nil for a background job.
func (w *Workload) Route(entry scenario.Entry) *model.Route {
	service := w.Plan.Mesh.Service(entry.Service)
	if service == nil || entry.Background {
		return nil
	}
	return service.Route(entry.Route)
}

// Calls returns the hops on which a service calls, once each, to serve a route
// or its background job. It knows only of what the scenario reaches.
func (w *Workload) Calls(service string, route *model.Route) []*model.Hop {
	return w.made[work{service, route}]
}

func (w *Workload) findCalls(service string, route *model.Route) []*model.Hop {
	if hops, known := w.made[work{service, route}]; known {
		return hops
	}
	var hops []*model.Hop
	for _, link := range w.Plan.Caller(service).Links {
		for _, hop := range link.Hops {
			made := route == nil && hop.Background() || route != nil && hop.MadeBy(route)
			if made && (w.leading == nil || w.leading[hop]) && w.findRequest(hop) != nil {
				hops = append(hops, hop)
			}
		}
	}
	w.made[work{service, route}] = hops
	return hops
}

// mostHosts keeps a long list of endpoints from becoming as many Envoys.
const mostHosts = 4

// Hosts is how many replicas of a service run.
func (w *Workload) Hosts(service *model.Service) int {
	if stated := w.Scenario.Stubs[service.Name].Hosts; stated > 0 {
		return stated
	}
	return min(max(len(service.Endpoints), 1), mostHosts)
}

// Proxied reports whether any of the traffic passes through a service's proxy.
func (w *Workload) Proxied(service *model.Service) bool {
	return service.Proxy != nil &&
		(service.Proxy.Inbound != nil || slices.ContainsFunc(w.Hops, func(hop *model.Hop) bool { return hop.Caller.Name == service.Name }))
}

func (w *Workload) forecast(entry scenario.Entry) (*forecast, error) {
	if f := w.forecasts[entry]; f != nil {
		return f, nil
	}
	route := w.Route(entry)
	switch {
	case w.Plan.Caller(entry.Service) == nil:
		return nil, fmt.Errorf("traffic enters at %q, and the policy has no such service", entry.Service)
	case route == nil && !entry.Background:
		return nil, fmt.Errorf("traffic enters at route %q of %s, and the policy has no such route", entry.Route, entry.Service)
	}
	f := &forecast{healthy: map[*model.Hop]int{}}
	if w.Plan.Mesh.Service(entry.Service).HasProvenance() {
		for hop := range w.Plan.Hops() {
			f.counted = f.counted || hop.Callee.Name == entry.Service && route != nil && hop.Provenance.Counts
		}
	}
	w.follow(f, entry.Service, []*model.Route{route}, 1)
	if f.calls > mostCalls {
		return nil, fmt.Errorf("one request to %s would make more than %d calls even when all is well, which is too many to drill. "+
			"Narrow its dependencies with calls and during, or have a scenario's traffic enter further down", entry.Service, mostCalls)
	}
	w.forecasts[entry] = f
	return f, nil
}
