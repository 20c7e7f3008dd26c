package analysis

import (
	"github.com/retrymesh/retrymesh/model"
)

// allotTime gives every hop its timeouts, from the top of the graph down.
func allotTime(g *graph) {
	c := clock{graph: g, offers: make([]offer, len(g.nodes))}
	for _, component := range g.components {
		// Hops of this component have offered nothing yet, so within a cycle only those from outside count.
		c.gather(component)
		for _, id := range component {
			if hop := g.nodes[id].hop; hop != nil {
				hop.Time = timing(hop, c.available(id))
				c.offers[id] = offerOf(hop)
			}
		}
		if len(component) > 1 {
			c.gather(component) // for the hops below the cycle, all of it counts
		}
	}
}

type clock struct {
	*graph
	offers []offer
}

// offer is how long a service may work on a request. The zero offer is none at all.
type offer = model.Available

// offerOf is what a hop's callee is given: one attempt, or its own deadline if that is shorter.
func offerOf(hop *model.Hop) offer {
	if deadline := hop.Route.Deadline; deadline.On() && deadline.Value <= hop.Time.Try {
		return offer{Time: deadline.Value, Above: hop, Deadline: deadline}
	}
	return offer{Time: hop.Time.Try, Above: hop}
}

// gather gives each route the longest offer of the hops that call it, and then each trigger that of its routes.
func (c *clock) gather(component []nodeID) {
	for _, triggers := range []bool{false, true} {
		for _, id := range component {
			n := &c.nodes[id]
			if n.hop != nil || (n.triggers != nil) != triggers {
				continue
			}
			for _, above := range n.edges[up] {
				if o := c.offers[above]; o.Above != nil && (c.offers[id].Above == nil || o.Time > c.offers[id].Time) {
					c.offers[id] = o
				}
			}
		}
	}
}

func (c *clock) available(id nodeID) model.Available {
	hop := c.nodes[id].hop
	if hop.Background() {
		return model.Available{Time: model.Unlimited}
	}
	trigger := c.nodes[id].edges[up][0]
	if c.offers[trigger] == (offer{}) {
		c.offers[trigger] = longestDeadline(hop.Caller, c.nodes[trigger].triggers)
	}
	available := c.offers[trigger]
	if available.Time != model.Unlimited {
		available.Time -= hop.Caller.Reserve.Value
	}
	return available
}

// longestDeadline is the time that a service with no caller in the mesh allows itself on some routes.
func longestDeadline(s *model.Service, routes []*model.Route) offer {
	if len(routes) == 0 {
		routes = []*model.Route{s.CatchAll()}
	}
	var longest offer
	for _, route := range routes {
		if d := route.Deadline.Or(model.Unlimited); d > longest.Time {
			longest = offer{Time: d, Deadline: route.Deadline}
		}
	}
	return longest
}

func timing(hop *model.Hop, available model.Available) model.Timing {
	t := model.Timing{Timeout: model.Unlimited, Idle: model.Unlimited, Available: available}
	enforced, stated := hop.Caller.Enforcing(), hop.Call.Timeout
	switch {
	case hop.Callee.Protocol == model.TCP, hop.Route.Streams():
	case stated.Layer.ByCaller():
		t.Limit, t.Timeout = stated, stated.Value
	case enforced:
		t.Limit = stated
		if deadline := hop.Route.Deadline; stated.Layer <= model.InDefaults && deadline.Or(0) > stated.Value {
			t.Limit, t.Raised = deadline, true
		}
		t.Timeout = min(t.Limit.Value, available.Time)
	}
	t.Try = t.Timeout
	if hop.Role.Owns() {
		t.Try = hop.TryIfRetrying(t.Timeout)
	}
	if enforced {
		t.Idle = hop.Call.IdleTimeout.Or(model.Unlimited)
	}
	return t
}
