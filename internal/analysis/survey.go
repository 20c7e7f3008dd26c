package analysis

import (
	"cmp"
	"slices"

	"github.com/retrymesh/retrymesh/model"
)

// survey knows, for every node, the heaviest path that leads away from it in
// one direction. A path's weight is the product of its hops', so a hop that
// weighs 1 is passed over and one that weighs 0 bars the way.
//
// A path upwards runs all the way to the top, since a waiver anywhere on it
// counts. One downwards ends with the last hop that weighs anything.
type survey struct {
	*graph
	towards direction
	weight  func(*model.Hop) model.Factor
	trails  []trail
}

type trail struct {
	weight  model.Factor // without the node's own; 0 if every path is barred
	next    nodeID
	settled bool       // by spread
	nearest *model.Hop // the first hop on the path that weighs more than 1
}

func (g *graph) survey(towards direction, weight func(*model.Hop) model.Factor) *survey {
	s := &survey{graph: g, towards: towards, weight: weight, trails: make([]trail, len(g.nodes))}
	components := slices.All(g.components)
	if towards == down {
		components = slices.Backward(g.components)
	}
	for _, component := range components {
		for _, id := range component {
			n := &g.nodes[id]
			s.trails[id].next = noNode
			if n.hop != nil && (towards == down || n.top) {
				s.trails[id].weight = 1
			}
			for _, next := range n.edges[towards] {
				if !g.together(id, next) {
					s.consider(id, next)
				}
			}
		}
		if len(component) > 1 {
			s.spread(component)
		}
	}
	return s
}

// find surveys the hops that pass a test, so that nearest names one of them if there is any.
func (g *graph) find(towards direction, test func(*model.Hop) bool) *survey {
	if !slices.ContainsFunc(g.hops, func(id nodeID) bool { return test(g.nodes[id].hop) }) {
		return &survey{graph: g, towards: towards} // it would find nothing
	}
	return g.survey(towards, func(hop *model.Hop) model.Factor {
		if test(hop) {
			return 2
		}
		return 1
	})
}

// consider takes the path from id by way of next if it is the heaviest so far, and reports whether it is open.
func (s *survey) consider(id, next nodeID) (open bool) {
	offer := trail{weight: s.trails[next].weight, next: next, nearest: s.trails[next].nearest}
	if hop := s.nodes[next].hop; hop != nil {
		weight := s.weight(hop)
		offer.weight = offer.weight.Times(weight)
		if weight > 1 {
			offer.nearest = hop
		}
	}
	if offer.weight > s.trails[id].weight {
		s.trails[id] = offer
	}
	return offer.weight > 0
}

// spread carries trails around a cycle, the heaviest first, passing each node once.
func (s *survey) spread(component []nodeID) {
	if slices.ContainsFunc(component, func(id nodeID) bool { return s.nodes[id].hop != nil && s.weight(s.nodes[id].hop) == model.Unbounded }) {
		for _, id := range component {
			s.trails[id].weight = model.Unbounded
		}
		return
	}
	exits := slices.Clone(component)
	slices.SortStableFunc(exits, func(a, b nodeID) int { return cmp.Compare(s.trails[b].weight, s.trails[a].weight) })
	for _, exit := range exits {
		if s.trails[exit].settled || s.trails[exit].weight == 0 {
			continue
		}
		s.trails[exit].settled = true
		for queue := []nodeID{exit}; len(queue) > 0; queue = queue[1:] {
			for _, id := range s.nodes[queue[0]].edges[s.towards.opposite()] {
				if s.together(id, exit) && !s.trails[id].settled && s.consider(id, queue[0]) {
					s.trails[id].settled = true
					queue = append(queue, id)
				}
			}
		}
	}
}

func (s *survey) nearest(id nodeID) *model.Hop {
	if s.trails == nil {
		return nil
	}
	return s.trails[id].nearest
}

// path returns the hops on the trail from id, top first and without id's own.
// It stops early at last, if that is given.
func (s *survey) path(id nodeID, last *model.Hop) model.Path {
	var path model.Path
	for id = s.trails[id].next; id != noNode; id = s.trails[id].next {
		if hop := s.nodes[id].hop; hop != nil {
			path = append(path, hop)
			if hop == last {
				break
			}
		}
	}
	if s.towards == up {
		slices.Reverse(path)
	}
	return path
}
