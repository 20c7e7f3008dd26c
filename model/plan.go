package model

import (
	"iter"
	"slices"
	"strings"
)

// Plan is what analysis decided for a mesh, and why.
type Plan struct {
	Mesh    *Mesh
	Callers []*Caller // one for each service, sorted by name

	// Paths on which retries multiply. Of the paths through a hop that would
	// make the same point, analysis keeps the worst that nobody has waived.
	Contested []Path // from one designated hop down to another
	Amplified []Path // above max_amplification
	Stacked   []Path // application retries and another retrying hop
}

// Caller returns the plan for the service with that name, or nil.
func (p *Plan) Caller(name string) *Caller {
	i, found := slices.BinarySearchFunc(p.Callers, name, func(c *Caller, name string) int {
		return strings.Compare(c.Service.Name, name)
	})
	if !found {
		return nil
	}
	return p.Callers[i]
}

// Links yields every dependency, by caller and then callee.
func (p *Plan) Links() iter.Seq[*Link] {
	return func(yield func(*Link) bool) {
		for _, caller := range p.Callers {
			for _, link := range caller.Links {
				if !yield(link) {
					return
				}
			}
		}
	}
}

// Hops yields every hop, by caller, callee and then route.
func (p *Plan) Hops() iter.Seq[*Hop] {
	return func(yield func(*Hop) bool) {
		for link := range p.Links() {
			for _, hop := range link.Hops {
				if !yield(hop) {
					return
				}
			}
		}
	}
}

// MaxAmplification is the largest amplification of any hop.
func (p *Plan) MaxAmplification() Factor {
	worst := Factor(1)
	for hop := range p.Hops() {
		worst = max(worst, hop.Amplification)
	}
	return worst
}

// Caller is the plan for one service: all that its proxy needs.
type Caller struct {
	Service *Service
	Links   []*Link // sorted by callee
	Envoy   Generation
}

// Link returns the link to the callee with that name, or nil.
func (c *Caller) Link(callee string) *Link {
	i, found := slices.BinarySearchFunc(c.Links, callee, func(l *Link, name string) int {
		return strings.Compare(l.Callee.Name, name)
	})
	if !found {
		return nil
	}
	return c.Links[i]
}

// Hop returns the hop to a callee's route, both by name, or nil. It finds a hop of one plan in another.
func (c *Caller) Hop(callee, route string) *Hop {
	if link := c.Link(callee); link != nil {
		for _, hop := range link.Hops {
			if hop.Route.Name == route {
				return hop
			}
		}
	}
	return nil
}

// Generation is a range of Envoy releases that take the same config.
type Generation uint8

// The generations.
const (
	AnySupported Generation = iota // 1.38 or later
	Since140                       // deprecates a field that 1.38 needs
	TooOld                         // cannot run the scripts, and gets Envoy's own settings only
)

// Link is the plan for one dependency. Budget, breaker and ejection belong here.
type Link struct {
	Caller, Callee *Service
	Dependency     *Dependency
	Call           Call   // merged, without any route block
	Hops           []*Hop // one for each route that it calls
}

// Hop returns the hop that calls route, or nil if route is outside calls.
func (l *Link) Hop(route *Route) *Hop {
	for _, hop := range l.Hops {
		if hop.Route == route {
			return hop
		}
	}
	return nil
}

// Retries reports whether the proxy retries on any hop of the link as its owner.
func (l *Link) Retries() bool { return slices.ContainsFunc(l.Hops, (*Hop).Retries) }

// MayRetry reports whether the proxy retries on any hop of the link, as its owner or by provenance.
func (l *Link) MayRetry() bool {
	return slices.ContainsFunc(l.Hops, func(h *Hop) bool { return h.MostAttempts() > 1 })
}
