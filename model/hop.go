package model

import (
	"slices"
	"time"
)

// Hop is one service calling one route of another.
type Hop struct {
	Caller, Callee *Service
	Dependency     *Dependency
	Route          *Route

	Call        Call               // merged through every layer
	During      *Setting[[]*Route] // see [Usage]
	AppAttempts *Setting[int]

	Asks    bool // a retry block applies, with several attempts and something safe to repeat
	Cyclic  bool // it is below itself
	Role    Role
	Because *Hop // the hop that took retries from this one, if another did

	Attempts      int // the proxy's, so 1 off the owner
	Amplification Factor
	IfCountLost   Factor // its amplification if services drop the count that provenance relies on
	Provenance    Provenance
	Time          Timing
}

func (h *Hop) String() string {
	name := h.Caller.Name + " -> " + h.Callee.Name
	if h.Route.IsCatchAll() {
		return name
	}
	return name + " (" + h.Route.Name + ")"
}

// Pos returns the most specific block that declares the hop.
func (h *Hop) Pos() Pos {
	if usage := h.Dependency.Routes[h.Route]; usage != nil {
		return usage.At
	}
	return h.Dependency.At
}

// Retries reports whether the proxy retries on this hop as its owner. See also [Hop.MostAttempts].
func (h *Hop) Retries() bool { return h.Attempts > 1 }

// Background reports whether no request makes this call.
func (h *Hop) Background() bool { return h.During != nil && len(h.During.Value) == 0 }

// MadeBy reports whether serving route, one of the caller's, can make this call.
func (h *Hop) MadeBy(route *Route) bool {
	if h.Background() {
		return false
	}
	return h.During == nil || route.IsCatchAll() || slices.Contains(h.During.Value, route)
}

// OwnAttempts is how many requests one call on this hop can become.
func (h *Hop) OwnAttempts() Factor { return Factor(h.AppAttempts.Or(1) * h.Attempts) }

// TryIfRetrying is how long one attempt may last, out of timeout, when the hop retries.
func (h *Hop) TryIfRetrying(timeout time.Duration) time.Duration {
	if h.Route.Streams() {
		return timeout
	}
	return min(h.Call.Retry.PerTryTimeout.Or(timeout), timeout)
}

// Waiver returns the accept entry for code on the hop's dependency, route or services, or nil.
func (h *Hop) Waiver(code string) *Waiver {
	for _, waivers := range h.Waivers() {
		if w := waivers.For(code); w != nil {
			return w
		}
	}
	return nil
}

// Waivers returns every accept attribute that covers the hop, most specific first.
func (h *Hop) Waivers() [5]Waivers {
	var ofRoute Waivers
	if usage := h.Dependency.Routes[h.Route]; usage != nil {
		ofRoute = usage.Accept
	}
	return [...]Waivers{ofRoute, h.Dependency.Accept, h.Route.Accept, h.Caller.Accept, h.Callee.Accept}
}

// Role says whether a hop owns retries, and why.
type Role uint8

// The roles. Only the last two retry.
const (
	NoRetryBlock Role = iota
	OneAttempt
	OverTCP
	NothingSafe
	Unproxied
	Observing
	InCycle
	AppRetries
	OwnerAbove
	OwnerBelow
	NotDesignated // under retry_owner = "explicit"
	Chosen        // by retry_owner
	Designated
)

// Owns reports whether a hop in this role is its path's owner.
func (r Role) Owns() bool { return r >= Chosen }

// Reason says in a clause why the hop does or does not own retries.
func (h *Hop) Reason() string {
	switch h.Role {
	case NoRetryBlock:
		return "no retry block applies"
	case OneAttempt:
		return "attempts is 1"
	case OverTCP:
		return "tcp has no requests to repeat"
	case NothingSafe:
		return "no request on it is safe to repeat"
	case Unproxied:
		return h.Caller.Name + " has no proxy"
	case Observing:
		return h.Caller.Name + "'s proxy only observes"
	case InCycle:
		return "it is on a cycle, where retries would multiply with each other"
	case AppRetries:
		return h.Caller.Name + " retries in its own code"
	case OwnerAbove:
		return h.Because.String() + " owns retries above it"
	case OwnerBelow:
		return h.Because.String() + " owns retries below it"
	case NotDesignated:
		return `retry_owner is "explicit" and it is not designated`
	case Chosen:
		return "retry_owner picks it among the hops that ask on its paths"
	case Designated:
		return "it is designated by owner = true"
	}
	panic("unknown role")
}
