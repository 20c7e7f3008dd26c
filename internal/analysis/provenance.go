package analysis

import (
	"slices"

	"github.com/retrymesh/retrymesh/model"
)

// grantSecondChances gives each hop its part in provenance, and reports whether any gained a retry.
func grantSecondChances(g *graph, mesh *model.Mesh) (granted bool) {
	if !slices.ContainsFunc(mesh.Services, (*model.Service).HasProvenance) {
		return false
	}
	involved := func(hop *model.Hop) bool { return hop.Caller.HasProvenance() || hop.Callee.HasProvenance() }
	enforcing := func(hop *model.Hop) bool { return hop.Caller.Enforcing() && hop.Callee.Protocol != model.TCP }
	above, below, enforcingAbove := g.reach(up, involved), g.reach(down, involved), g.reach(up, enforcing)
	for _, id := range g.hops {
		hop := g.nodes[id].hop
		if !enforcing(hop) || !involved(hop) && !above[id] && !below[id] {
			continue
		}
		// A request can pass a hop on a cycle any number of times, and each would add a retry.
		second := hop.Asks && hop.Callee.HasProvenance() && !hop.Role.Owns() && !hop.Cyclic
		hop.Provenance = model.Provenance{Counts: true, StartsCount: !enforcingAbove[id], SecondChance: second}
		granted = granted || second
	}
	if granted {
		findGaps(g)
	}
	return granted
}

func findGaps(g *graph) {
	ownerBelow := g.reach(down, (*model.Hop).Retries)
	isGap := map[*model.Hop]bool{}
	for _, id := range g.hops {
		hop := g.nodes[id].hop
		isGap[hop] = (!hop.Caller.HasProvenance() || hop.Caller.IsEdge()) && (hop.Retries() || ownerBelow[id])
	}
	gaps := g.find(down, func(hop *model.Hop) bool { return isGap[hop] })
	for _, id := range g.hops {
		if hop := g.nodes[id].hop; hop.Provenance.SecondChance {
			hop.Provenance.Gap = gaps.nearest(id)
		}
	}
}

// reach reports for each node whether a hop that passes a test lies in one direction from it, if only round a cycle.
func (g *graph) reach(towards direction, test func(*model.Hop) bool) []bool {
	reached := make([]bool, len(g.nodes))
	queue := slices.DeleteFunc(slices.Clone(g.hops), func(id nodeID) bool { return !test(g.nodes[id].hop) })
	for ; len(queue) > 0; queue = queue[1:] {
		for _, id := range g.nodes[queue[0]].edges[towards.opposite()] {
			if !reached[id] {
				reached[id] = true
				queue = append(queue, id)
			}
		}
	}
	return reached
}

// addSecondChances raises each hop's amplification by the second chances on
// its paths, and finds the paths that only they take above the limit.
func addSecondChances(g *graph, plan *model.Plan) {
	all := g.tallies(func(*model.Hop) bool { return true })
	for _, id := range g.hops {
		hop := g.nodes[id].hop
		for _, t := range all[id] {
			hop.Amplification = max(hop.Amplification, t.Amplification())
			hop.IfCountLost = max(hop.IfCountLost, t.IfCountLost())
		}
	}

	limit := model.Factor(plan.Mesh.MaxAmplification.Value)
	unwaived := g.tallies(func(hop *model.Hop) bool { return hop.Waiver(model.CodeAmplification) == nil })
	var found worstPaths
	for _, id := range g.hops {
		crossesHere := func(t *trailTally) bool {
			return t.Amplification() > limit && t.App.Times(t.Owner) <= limit && (t.above == nil || t.above.Amplification() <= limit)
		}
		for waived, tallies := range [][]*trailTally{unwaived[id], all[id]} {
			if i := slices.IndexFunc(tallies, crossesHere); i >= 0 {
				found.add(tallies[i].path(), waived == 1)
				break
			}
		}
	}
	plan.Amplified = append(plan.Amplified, found.paths...)
}

// trailTally is the tally of one path from the top.
type trailTally struct {
	model.Tally
	hop   *model.Hop
	above *trailTally
}

func (t *trailTally) path() (path model.Path) {
	for ; t != nil; t = t.above {
		path = append(path, t.hop)
	}
	slices.Reverse(path)
	return path
}

func (t *trailTally) covers(other *trailTally) bool {
	return t.App >= other.App && t.Owner >= other.Owner && t.SecondChances >= other.SecondChances
}

// tallies returns for each node the paths to it, through open hops, that no other
// exceeds in every respect. With sums and products mixed, which of those is the
// worst depends on what lies below. They are few, since attempts take few values.
func (g *graph) tallies(open func(*model.Hop) bool) [][]*trailTally {
	kept := make([][]*trailTally, len(g.nodes))
	offer := func(id nodeID, t *trailTally) (isNew bool) {
		if hop := g.nodes[id].hop; hop != nil {
			if !open(hop) {
				return false
			}
			so := model.NoRetries
			if t != nil {
				so = t.Tally
			}
			t = &trailTally{Tally: so.Then(hop), hop: hop, above: t}
		}
		if slices.ContainsFunc(kept[id], func(other *trailTally) bool { return other.covers(t) }) {
			return false
		}
		kept[id] = append(slices.DeleteFunc(kept[id], t.covers), t)
		return true
	}
	for _, component := range g.components {
		for _, id := range component {
			if n := g.nodes[id]; n.hop != nil && n.top {
				offer(id, nil)
			}
		}
		for queue := slices.Clone(component); len(queue) > 0; queue = queue[1:] {
			for _, below := range g.nodes[queue[0]].edges[down] {
				for _, t := range kept[queue[0]] {
					if offer(below, t) && g.together(below, queue[0]) {
						queue = append(queue, below)
					}
				}
			}
		}
	}
	return kept
}
