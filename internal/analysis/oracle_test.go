package analysis

import (
	"slices"
	"time"

	"github.com/retrymesh/retrymesh/model"
)

// oracle applies the language's definitions to every pair of hops, however
// slowly. Of a plan it reads only the merged settings, and none of the decisions.
type oracle struct {
	mesh  *model.Mesh
	hops  []*model.Hop
	below map[[2]*model.Hop]bool // [a, b]: b is below a

	designated, owner map[*model.Hop]bool
}

func directlyAbove(a, b *model.Hop) bool {
	switch {
	case a.Callee != b.Caller:
		return false
	case b.During == nil:
		return true
	}
	return len(b.During.Value) > 0 && (a.Route.Name == "*" || slices.Contains(b.During.Value, a.Route))
}

func newOracle(plan *model.Plan) *oracle {
	o := &oracle{mesh: plan.Mesh, hops: slices.Collect(plan.Hops()), below: map[[2]*model.Hop]bool{}}
	for _, a := range o.hops {
		for queue := []*model.Hop{a}; len(queue) > 0; queue = queue[1:] {
			for _, b := range o.hops {
				if directlyAbove(queue[0], b) && !o.isBelow(b, a) {
					o.below[[2]*model.Hop{a, b}] = true
					queue = append(queue, b)
				}
			}
		}
	}
	o.designated = o.those(func(h *model.Hop) bool { return o.eligible(h) && h.Call.Retry.Owner.Or(false) })
	candidates := o.those(func(h *model.Hop) bool {
		return o.eligible(h) && h.AppAttempts.Or(1) == 1 && !o.designated[h] && !o.anyAbove(h, o.designated) && !o.anyBelow(h, o.designated)
	})
	o.owner = o.those(func(h *model.Hop) bool {
		mode := o.mesh.RetryOwner.Value
		return o.designated[h] || candidates[h] &&
			(mode == model.Nearest && !o.anyBelow(h, candidates) || mode == model.Outermost && !o.anyAbove(h, candidates))
	})
	return o
}

func (o *oracle) isBelow(b, a *model.Hop) bool { return o.below[[2]*model.Hop{a, b}] }

func (o *oracle) oneCycle(a, b *model.Hop) bool { return o.isBelow(a, b) && o.isBelow(b, a) }

func (o *oracle) those(test func(*model.Hop) bool) map[*model.Hop]bool {
	set := map[*model.Hop]bool{}
	for _, h := range o.hops {
		set[h] = test(h)
	}
	return set
}

func (o *oracle) anyAbove(h *model.Hop, set map[*model.Hop]bool) bool {
	return slices.ContainsFunc(o.hops, func(a *model.Hop) bool { return set[a] && o.isBelow(h, a) })
}

func (o *oracle) anyBelow(h *model.Hop, set map[*model.Hop]bool) bool {
	return slices.ContainsFunc(o.hops, func(b *model.Hop) bool { return set[b] && o.isBelow(b, h) })
}

func enforcing(s *model.Service) bool { return s.Proxy != nil && !s.Proxy.Observe }

// eligible hops ask and can own.
func (o *oracle) eligible(h *model.Hop) bool {
	safe := h.Route.Idempotent.Or(h.Callee.Protocol == model.HTTP && (len(h.Route.Patterns) == 0 || h.Route.Patterns[0].Method != "POST"))
	asks := h.Call.Retry.Block != nil && h.Call.Retry.Attempts.Value > 1 && safe
	return asks && enforcing(h.Caller) && h.Callee.Protocol != model.TCP && !o.isBelow(h, h)
}

func (o *oracle) attempts(h *model.Hop) int {
	if o.owner[h] {
		return h.Call.Retry.Attempts.Value
	}
	return 1
}

func (o *oracle) own(h *model.Hop) model.Factor {
	return model.Factor(h.AppAttempts.Or(1) * o.attempts(h))
}

func (o *oracle) runaway(h *model.Hop) bool { return o.isBelow(h, h) && o.own(h) > 1 }

func (o *oracle) secondChance(h *model.Hop) bool {
	return o.eligible(h) && !o.owner[h] && h.Callee.Provenance.Or(false)
}

// worst lists the retries on every path that comes from the top and passes only
// open hops. It returns the worst for each hop, with the count kept and with it lost.
func (o *oracle) worst(open func(*model.Hop) bool) (kept, lost map[*model.Hop]model.Factor) {
	type retries struct{ app, a, k model.Factor }
	kept, lost = map[*model.Hop]model.Factor{}, map[*model.Hop]model.Factor{}
	seen := map[[2]any]bool{}
	var walk func(*model.Hop, retries)
	walk = func(h *model.Hop, r retries) {
		if !open(h) || seen[[2]any{h, r}] {
			return
		}
		seen[[2]any{h, r}] = true
		if o.runaway(h) || r.app == model.Unbounded {
			r = retries{app: model.Unbounded}
			kept[h], lost[h] = model.Unbounded, model.Unbounded
		} else {
			r.app, r.a = r.app*model.Factor(h.AppAttempts.Or(1)), r.a*model.Factor(o.attempts(h))
			if o.secondChance(h) {
				r.k++
			}
			kept[h], lost[h] = max(kept[h], r.app*(r.a+r.k)), max(lost[h], r.app*r.a*(r.k+1))
		}
		for _, next := range o.hops {
			if directlyAbove(h, next) {
				walk(next, r)
			}
		}
	}
	for _, h := range o.hops {
		if !slices.ContainsFunc(o.hops, func(a *model.Hop) bool { return o.isBelow(h, a) && !o.oneCycle(a, h) }) {
			walk(h, retries{1, 1, 0})
		}
	}
	return kept, lost
}

// clocks remembers timeouts, or the oracle would walk every path.
type clocks map[*model.Hop]time.Duration

func (o *oracle) timeout(h *model.Hop, known clocks) time.Duration {
	if _, ok := known[h]; ok {
		return known[h]
	}
	stated := h.Call.Timeout
	timeout := stated.Value
	switch {
	case h.Callee.Protocol == model.TCP || h.Route.Streaming.Or(false):
		timeout = model.Unlimited
	case stated.Layer == model.InDependency || stated.Layer == model.InDependencyRoute:
	case !enforcing(h.Caller):
		timeout = model.Unlimited
	default:
		if stated.Layer == model.BuiltIn || stated.Layer == model.InDefaults {
			timeout = max(timeout, h.Route.Deadline.Or(0))
		}
		timeout = min(timeout, o.available(h, known))
	}
	known[h] = timeout
	return timeout
}

func (o *oracle) try(h *model.Hop, known clocks) time.Duration {
	if timeout := o.timeout(h, known); !o.owner[h] || timeout == model.Unlimited {
		return timeout
	}
	return min(o.timeout(h, known), h.Call.Retry.PerTryTimeout.Or(model.Unlimited))
}

func (o *oracle) available(h *model.Hop, known clocks) time.Duration {
	if h.During != nil && len(h.During.Value) == 0 {
		return model.Unlimited
	}
	var times []time.Duration
	for _, a := range o.hops {
		if directlyAbove(a, h) && !o.oneCycle(a, h) {
			times = append(times, min(o.try(a, known), a.Route.Deadline.Or(model.Unlimited)))
		}
	}
	if len(times) == 0 {
		for _, route := range h.During.Or(h.Caller.Routes) {
			if route.Name != "*" {
				times = append(times, route.Deadline.Or(model.Unlimited))
			}
		}
	}
	if len(times) == 0 {
		times = append(times, h.Caller.Deadline.Or(model.Unlimited))
	}
	if slices.Max(times) == model.Unlimited {
		return model.Unlimited
	}
	return slices.Max(times) - h.Caller.Reserve.Value
}
