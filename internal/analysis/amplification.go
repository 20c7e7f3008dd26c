package analysis

import (
	"slices"

	"github.com/retrymesh/retrymesh/model"
)

// amplify gives every hop its amplification, and finds the paths on which retries multiply.
func amplify(g *graph, plan *model.Plan) {
	weight := func(hop *model.Hop) model.Factor {
		if retriesOnCycle(hop) {
			return model.Unbounded
		}
		return hop.OwnAttempts()
	}
	above := g.survey(up, weight)
	for _, id := range g.hops {
		hop := g.nodes[id].hop
		hop.Amplification = above.trails[id].weight.Times(weight(hop))
		hop.IfCountLost = hop.Amplification
	}
	plan.Amplified = findAmplified(g, model.Factor(plan.Mesh.MaxAmplification.Value))
	plan.Stacked = findStacked(g)
}

func retriesInApp(hop *model.Hop) bool   { return hop.AppAttempts.Or(1) > 1 }
func retriesOnCycle(hop *model.Hop) bool { return hop.Cyclic && retriesInApp(hop) }

func findAmplified(g *graph, limit model.Factor) []model.Path {
	search := pathSearch{
		code:    model.CodeAmplification,
		through: func(hop *model.Hop) bool { return retriesInApp(hop) || hop.OwnAttempts() > limit },
		weight:  (*model.Hop).OwnAttempts,
		avoid:   retriesOnCycle, // each is reported once, below, and not again for all that follows it
		offends: func(hop *model.Hop, others model.Factor) bool { return others.Times(hop.OwnAttempts()) > limit },
	}
	paths := search.run(g)
	reported := map[*model.Setting[int]]bool{}
	for _, id := range g.hops {
		if hop := g.nodes[id].hop; retriesOnCycle(hop) && !reported[hop.AppAttempts] {
			cycle := g.cycleThrough(id)
			reported[hop.AppAttempts] = cycle.Waiver(search.code) == nil
			paths = append(paths, cycle)
		}
	}
	return paths
}

func findStacked(g *graph) []model.Path {
	return pathSearch{
		code:    model.CodeStackedRetries,
		through: retriesInApp,
		weight:  func(hop *model.Hop) model.Factor { return model.Factor(hop.AppAttempts.Or(1) * hop.MostAttempts()) },
		avoid:   func(*model.Hop) bool { return false },
		offends: func(_ *model.Hop, others model.Factor) bool { return others > 1 },
	}.run(g)
}

// pathSearch finds the worst path through each of some hops. It prefers one
// that nobody has waived, so that a waiver on one path hides no other.
type pathSearch struct {
	code           string
	through, avoid func(*model.Hop) bool
	weight         func(*model.Hop) model.Factor
	offends        func(hop *model.Hop, others model.Factor) bool // given the product of the rest of the path
}

func (s pathSearch) run(g *graph) []model.Path {
	pending := slices.DeleteFunc(slices.Clone(g.hops), func(id nodeID) bool { return !s.through(g.nodes[id].hop) })
	var found worstPaths
	for _, waived := range []bool{false, true} {
		if len(pending) == 0 {
			break
		}
		weight := func(hop *model.Hop) model.Factor {
			if s.avoid(hop) || !waived && hop.Waiver(s.code) != nil {
				return 0
			}
			return s.weight(hop)
		}
		above, below := g.survey(up, weight), g.survey(down, weight)
		pending = slices.DeleteFunc(pending, func(id nodeID) bool {
			hop := g.nodes[id].hop
			if weight(hop) == 0 || !s.offends(hop, above.trails[id].weight.Times(below.trails[id].weight)) {
				return false
			}
			found.add(slices.Concat(above.path(id, nil), model.Path{hop}, below.path(id, nil)), waived)
			return true
		})
	}
	return found.paths
}

// worstPaths keeps one path for each pair of first and last retrying
// dependency: the others differ by route, and would repeat the finding.
type worstPaths struct {
	paths []model.Path
	index map[pathEnds]int
}

type pathEnds struct {
	first, last *model.Dependency
	waived      bool
}

func (w *worstPaths) add(path model.Path, waived bool) {
	ends := pathEnds{waived: waived}
	for _, hop := range path {
		if hop.MostAttempts() > 1 || retriesInApp(hop) {
			if ends.last = hop.Dependency; ends.first == nil {
				ends.first = hop.Dependency
			}
		}
	}
	if w.index == nil {
		w.index = map[pathEnds]int{}
	}
	if i, seen := w.index[ends]; !seen {
		w.index[ends] = len(w.paths)
		w.paths = append(w.paths, path)
	} else if path.Product() > w.paths[i].Product() {
		w.paths[i] = path
	}
}
