package analysis

import "github.com/retrymesh/retrymesh/model"

// assignOwners gives every hop its role. Hops that could own start out as
// Chosen, and lose that to designated hops and then to each other.
func assignOwners(g *graph, plan *model.Plan) {
	for hop := range plan.Hops() {
		retry := hop.Call.Retry
		hop.Asks = retry.Block != nil && retry.Attempts.Value > 1 && hop.Route.SomeSafe(hop.Callee.Protocol)
		hop.Role = roleByItself(hop)
	}

	above, below := g.find(up, inRole(model.Designated)), g.find(down, inRole(model.Designated))
	var contested worstPaths
	for _, id := range g.hops {
		if hop := g.nodes[id].hop; hop.Role == model.Designated && above.nearest(id) != nil {
			contested.add(append(above.path(id, above.nearest(id)), hop), false)
		}
	}
	plan.Contested = contested.paths
	yieldTo(above)
	yieldTo(below)

	switch plan.Mesh.RetryOwner.Value {
	case model.Nearest:
		keepFurthest(g, down)
	case model.Outermost:
		keepFurthest(g, up)
	case model.Explicit:
		for hop := range plan.Hops() {
			if hop.Role == model.Chosen {
				hop.Role = model.NotDesignated
			}
		}
	}

	for hop := range plan.Hops() {
		hop.Attempts = 1
		if hop.Role.Owns() {
			hop.Attempts = hop.Call.Retry.Attempts.Value
		}
	}
}

// roleByItself is the role that a hop would have with no other hop competing.
func roleByItself(hop *model.Hop) model.Role {
	retry := hop.Call.Retry
	switch {
	case retry.Block == nil:
		return model.NoRetryBlock
	case retry.Attempts.Value == 1:
		return model.OneAttempt
	case hop.Callee.Protocol == model.TCP:
		return model.OverTCP
	case !hop.Asks:
		return model.NothingSafe
	case hop.Caller.Proxy == nil:
		return model.Unproxied
	case hop.Caller.Proxy.Observe:
		return model.Observing
	case hop.Cyclic:
		return model.InCycle
	case retry.Owner.Or(false):
		return model.Designated
	case hop.AppAttempts.Or(1) > 1:
		return model.AppRetries
	}
	return model.Chosen
}

func inRole(role model.Role) func(*model.Hop) bool {
	return func(hop *model.Hop) bool { return hop.Role == role }
}

// keepFurthest leaves as owners the candidates with no other in that direction.
func keepFurthest(g *graph, towards direction) {
	yieldTo(g.find(towards, inRole(model.Chosen)))
	// Each loser is told of a real owner, and not of another loser.
	for _, id := range g.hops {
		if hop := g.nodes[id].hop; hop.Because != nil {
			pointAtOwner(hop)
		}
	}
}

// pointAtOwner follows a chain of hops that yielded to one another, and shortens it.
func pointAtOwner(hop *model.Hop) *model.Hop {
	if hop.Role.Owns() {
		return hop
	}
	hop.Because = pointAtOwner(hop.Because)
	return hop.Because
}

// yieldTo takes retries from each candidate that has one of the surveyed hops on its path.
func yieldTo(owners *survey) {
	role := map[direction]model.Role{up: model.OwnerAbove, down: model.OwnerBelow}[owners.towards]
	for _, id := range owners.hops {
		if hop := owners.nodes[id].hop; hop.Role == model.Chosen && owners.nearest(id) != nil {
			hop.Role, hop.Because = role, owners.nearest(id)
		}
	}
}
