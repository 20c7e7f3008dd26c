package ads

import (
	"net/netip"
	"slices"
	"time"

	discoveryv3 "github.com/envoyproxy/go-control-plane/envoy/service/discovery/v3"

	"github.com/retrymesh/retrymesh/translate"
)

// portRelease is how long Envoy is given to close a socket, which it does after acknowledging that it will.
const portRelease = 250 * time.Millisecond

// rollout takes one proxy to a config without failing a request: clusters and
// their endpoints, then listeners, then routes, each once the last is answered.
// Only then do old listeners go, and old clusters when their calls have ended.
type rollout struct {
	pool *pool
	subs [kinds]subscription

	lingering lingering
	listening resources // the listeners that the proxy has accepted
	portsFree time.Time // when it will have let go of ports that new listeners need
	routed    *snapshot // where its routes came from

	out []*discoveryv3.DiscoveryResponse
}

func newRollout(pool *pool) rollout {
	r := rollout{pool: pool}
	for k := range kinds {
		r.subs[k].kind = k
	}
	return r
}

// resume is for a proxy that kept running on config while it had no stream.
func (r *rollout) resume(config *snapshot) {
	r.lingering.use(config)
	r.listening, r.routed = config.resources[listeners], config
}

// advance returns the responses that can go now, and when to call again if the proxy says nothing (zero for never).
func (r *rollout) advance(goal *snapshot, now time.Time) (responses []*discoveryv3.DiscoveryResponse, again time.Time) {
	r.out = nil
	oldClusters, oldEndpoints := r.lingering.besides(goal, now)
	r.send(clusters, goal, goal.resources[clusters].plus(oldClusters))
	r.send(endpoints, goal, goal.resources[endpoints].plus(oldEndpoints).plus(r.unblock(goal)))

	// A proxy that has none of a kind has nothing to break, and asks when it is ready.
	ready := r.subs[clusters].verdict != awaited
	if r.subs[clusters].verdict == accepted {
		r.lingering.use(goal)
	}
	if ready || r.subs[listeners].blank {
		ready = r.addListeners(goal, now) && ready
	}
	if ready || r.subs[routes].blank {
		r.routed = goal
	} else if r.routed != nil {
		r.routed = r.pool.standIn(r.routed, goal) // a cluster can warm for long, and retries must stop at once
	}
	if r.routed != nil {
		r.send(routes, r.routed, r.routed.resources[routes])
	}

	if ready && r.lacks(goal) == kinds {
		r.listening = goal.resources[listeners]
		r.send(listeners, goal, r.listening)
		again = r.lingering.release(goal, now)
	}
	if now.Before(r.portsFree) {
		again = r.portsFree
	}
	return r.out, again
}

// lacks returns the first kind of which the proxy has yet to accept all that config has, or else kinds.
func (r *rollout) lacks(config *snapshot) kind {
	for k := range kinds {
		if !r.subs[k].holds(config.resources[k]) {
			return k
		}
	}
	return kinds
}

func (r *rollout) send(k kind, from *snapshot, rs resources) {
	if response := r.subs[k].update(from, rs); response != nil {
		r.out = append(r.out, response)
	}
}

// addListeners sends new listeners beside the old, and reports whether the proxy has answered.
// Envoy drops a listener that a response leaves out even when it rejects the response.
func (r *rollout) addListeners(goal *snapshot, now time.Time) bool {
	wanted, sub := goal.resources[listeners], &r.subs[listeners]
	kept := r.listening.where(func(old *resource) bool {
		return wanted.find(old.name) != nil || !slices.ContainsFunc(wanted, func(l *resource) bool { return samePort(old, l) })
	})
	if len(kept) < len(r.listening) { // here alone it must break first
		r.send(listeners, goal, kept)
		if sub.verdict == awaited {
			return false
		}
		r.listening = kept
	}
	if now.Before(r.portsFree) {
		return false
	}
	r.send(listeners, goal, wanted.plus(kept))
	return sub.verdict != awaited
}

// listenersAccepted notes that the proxy has taken the last listeners sent.
func (r *rollout) listenersAccepted(now time.Time) {
	sub := &r.subs[listeners]
	if len(sub.sent.plus(sub.from.resources[listeners])) > len(sub.sent) { // they were held back for a port
		r.portsFree = now.Add(portRelease)
	}
	r.listening = sub.sent
}

// samePort reports whether two listeners, which are named for their addresses, cannot both be bound.
func samePort(a, b *resource) bool {
	x, _ := netip.ParseAddrPort(a.name)
	y, _ := netip.ParseAddrPort(b.name)
	return x.Port() == y.Port() && (x.Addr().IsUnspecified() || y.Addr().IsUnspecified())
}

// unblock frees a proxy that lost its last stream while warming a cluster that has since been
// removed. It asks for no clusters until it has that one's endpoints, so it is told that there are none.
func (r *rollout) unblock(goal *snapshot) (none resources) {
	if r.subs[clusters].asked {
		return nil
	}
	for _, name := range r.subs[endpoints].names {
		if goal.resources[clusters].find(name) == nil {
			none = append(none, r.pool.pack(endpoints, name, translate.Assignment(name, nil)))
		}
	}
	return none
}
