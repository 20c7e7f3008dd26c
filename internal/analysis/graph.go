package analysis

import (
	"slices"

	"github.com/retrymesh/retrymesh/model"
)

// graph has three kinds of node, and edges that run route -> trigger -> hop -> route.
// A trigger stands for a set of routes that make the same calls. Without it,
// a service with r routes and h hops would need r x h edges rather than r + h.
type graph struct {
	nodes      []node
	hops       []nodeID   // in the plan's order
	components [][]nodeID // strongly connected, each before those below it
}

type nodeID int32

const noNode nodeID = -1

type node struct {
	hop      *model.Hop     // for a hop
	triggers []*model.Route // for a trigger, never nil: its routes but the catch-all
	edges    [2][]nodeID    // by direction

	component int32
	top       bool // no hop outside its component is above it
}

type direction int

const (
	up direction = iota
	down
)

func (d direction) opposite() direction { return 1 - d }

func newGraph(plan *model.Plan) *graph {
	var routeCount, hopCount int
	for _, s := range plan.Mesh.Services {
		routeCount += len(s.Routes)
		for _, d := range s.Dependencies {
			hopCount += len(d.Calls)
		}
	}
	g := &graph{nodes: make([]node, 0, routeCount+hopCount+len(plan.Callers)), hops: make([]nodeID, 0, hopCount)}
	routes, triggers := make(map[*model.Route]nodeID, routeCount), map[*model.Setting[[]*model.Route]]nodeID{}
	for _, s := range plan.Mesh.Services {
		for _, route := range s.Routes {
			routes[route] = g.add(node{})
		}
	}
	for _, caller := range plan.Callers {
		clear(triggers)
		for _, link := range caller.Links {
			for _, hop := range link.Hops {
				id := g.add(node{hop: hop})
				g.hops = append(g.hops, id)
				g.connect(id, routes[hop.Route])
				if hop.Background() {
					continue
				}
				if _, known := triggers[hop.During]; !known {
					triggers[hop.During] = g.addTrigger(caller.Service, hop.During, routes)
				}
				g.connect(triggers[hop.During], id)
			}
		}
	}
	g.findComponents()
	g.markComponents()
	return g
}

func (g *graph) add(n node) nodeID {
	g.nodes = append(g.nodes, n)
	return nodeID(len(g.nodes) - 1)
}

func (g *graph) connect(above, below nodeID) {
	g.nodes[above].edges[down] = append(g.nodes[above].edges[down], below)
	g.nodes[below].edges[up] = append(g.nodes[below].edges[up], above)
}

func (g *graph) addTrigger(s *model.Service, during *model.Setting[[]*model.Route], routes map[*model.Route]nodeID) nodeID {
	declared := slices.DeleteFunc(slices.Clone(during.Or(s.Routes)), (*model.Route).IsCatchAll)
	id := g.add(node{triggers: declared})
	for _, route := range declared {
		g.connect(routes[route], id)
	}
	g.connect(routes[s.CatchAll()], id) // nobody knows what it does, so it may make any call
	return id
}

// findComponents is Tarjan's algorithm.
func (g *graph) findComponents() {
	const finished = 1<<31 - 1
	var (
		lowest = make([]int32, len(g.nodes)) // 0 until visited
		stack  []nodeID
		sorted = make([]nodeID, 0, len(g.nodes)) // which every component is a part of
		clock  int32
		visit  func(nodeID)
	)
	g.components = make([][]nodeID, 0, len(g.nodes))
	visit = func(id nodeID) {
		clock++
		entered, height := clock, len(stack)
		lowest[id] = entered
		stack = append(stack, id)
		for _, next := range g.nodes[id].edges[down] {
			if lowest[next] == 0 {
				visit(next)
			}
			lowest[id] = min(lowest[id], lowest[next])
		}
		if lowest[id] == entered {
			sorted = append(sorted, stack[height:]...)
			component := sorted[len(sorted)-len(stack[height:]):]
			stack = stack[:height]
			for _, member := range component {
				lowest[member] = finished
			}
			g.components = append(g.components, component)
		}
	}
	for id := range g.nodes {
		if lowest[id] == 0 {
			visit(nodeID(id))
		}
	}
	slices.Reverse(g.components)
}

// markComponents tells each node its component, and whether that is at the top or a cycle.
func (g *graph) markComponents() {
	for i, component := range g.components {
		for _, id := range component {
			g.nodes[id].component = int32(i)
		}
		top := !slices.ContainsFunc(component, g.hasHopAboveComponent)
		for _, id := range component {
			n := &g.nodes[id]
			n.top = top
			if n.hop != nil {
				n.hop.Cyclic = len(component) > 1
			}
		}
	}
}

func (g *graph) hasHopAboveComponent(id nodeID) bool {
	return slices.ContainsFunc(g.nodes[id].edges[up], func(above nodeID) bool {
		n := g.nodes[above]
		return !g.together(id, above) && (n.hop != nil || !n.top || len(g.components[n.component]) > 1)
	})
}

func (g *graph) together(a, b nodeID) bool { return g.nodes[a].component == g.nodes[b].component }

// cycleThrough returns a shortest cycle that starts with a cyclic hop.
func (g *graph) cycleThrough(start nodeID) model.Path {
	next := map[nodeID]nodeID{} // one step down, towards start
	for queue := []nodeID{start}; ; queue = queue[1:] {
		for _, above := range g.nodes[queue[0]].edges[up] {
			if _, seen := next[above]; !seen && g.together(above, start) {
				next[above] = queue[0]
				queue = append(queue, above)
			}
		}
		if _, closed := next[start]; closed {
			break
		}
	}
	path := model.Path{g.nodes[start].hop}
	for id := next[start]; id != start; id = next[id] {
		if hop := g.nodes[id].hop; hop != nil {
			path = append(path, hop)
		}
	}
	return path
}
