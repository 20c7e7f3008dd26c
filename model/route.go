package model

import (
	"slices"
	"time"
)

// CatchAllName names the route of requests that match no pattern.
const CatchAllName = "*"

// SafeMethods are the methods whose requests may be repeated unless a route says otherwise.
var SafeMethods = []string{"GET", "HEAD", "OPTIONS", "PUT", "DELETE"}

// Route is a part of a service's API.
type Route struct {
	Name           string
	At             Pos
	Patterns       []Pattern // none for the catch-all
	Idempotent     *Setting[bool]
	IdempotencyKey *Setting[string]
	Streaming      *Setting[bool]
	Deadline       *Setting[time.Duration] // its own, or else the service's
	Accept         Waivers
}

// IsCatchAll reports whether r takes the requests that match no pattern.
func (r *Route) IsCatchAll() bool { return r.Name == CatchAllName }

// Streams reports whether calls on r have no total timeout.
func (r *Route) Streams() bool { return r.Streaming.Or(false) }

// Match is one pattern of a route.
type Match struct {
	Pattern Pattern
	Route   *Route
}

// Pattern is a net/http ServeMux pattern without a host.
type Pattern struct {
	Text     string
	At       Pos
	Method   string // empty for any; GET also takes HEAD
	Segments []Segment
	Subtree  bool // a slash and any remainder follow the segments
}

// Segment is the part of a path between two slashes.
type Segment struct {
	Literal  string // percent-encoded; empty after a final slash
	Wildcard bool
}

// Safety says which of some requests may be repeated.
type Safety uint8

// The answers to "is it safe to repeat?".
const (
	NeverSafe    Safety = iota
	SafeByMethod        // those with one of SafeMethods
	SafeWithKey         // those with the route's idempotency key
	AlwaysSafe
)

// Safety says which requests on r may be repeated, given the protocol of its
// service and the method of the pattern they matched (empty for any).
func (r *Route) Safety(protocol Protocol, method string) Safety {
	switch {
	case r.IdempotencyKey.On():
		return SafeWithKey
	case r.Idempotent.Or(false):
		return AlwaysSafe
	case r.Idempotent.On(), protocol == GRPC, protocol == TCP:
		return NeverSafe
	case method == "":
		return SafeByMethod
	case slices.Contains(SafeMethods, method):
		return AlwaysSafe
	}
	return NeverSafe
}

// SomeSafe reports whether any request on r may be repeated.
func (r *Route) SomeSafe(protocol Protocol) bool {
	if r.IsCatchAll() {
		return r.Safety(protocol, "") != NeverSafe
	}
	return slices.ContainsFunc(r.Patterns, func(p Pattern) bool { return r.Safety(protocol, p.Method) != NeverSafe })
}
