package ads

import "time"

// Proxy is where one connected proxy stands.
type Proxy struct {
	Service, NodeID string
	Address         string // that it connected from
	Envoy           string // its release, like 1.40.2
	NativeOnly      bool   // too old for the scripts, so it gets Envoy's own settings only
	ConnectedAt     time.Time

	State    State
	Since    time.Time // when it entered State
	Reason   string    // why it is rejecting, in Envoy's words, or what it waits for if behind
	Wanted   string    // the version of the config that it should have
	Accepted string    // the last version that it accepted whole; empty if none
}

// State says whether a proxy has the config that it should.
type State string

// The states.
const (
	InSync    State = "in sync"
	Behind    State = "behind"
	Rejecting State = "rejecting"
)

// Totals are counts since the server started.
type Totals struct {
	Responses  uint64 // sent to proxies
	Rejections uint64 // responses that a proxy rejected
	Refusals   uint64 // streams refused for their certificate or their service
	PushTime   Histogram
}

// Histogram is the times from a change to a connected proxy's accepting all
// of it, in the form that prometheus.NewConstHistogram takes.
type Histogram struct {
	Count   uint64
	Sum     float64            // seconds
	Buckets map[float64]uint64 // cumulative, by upper bound in seconds
}

// Proxies returns the connected proxies, by service and then node id.
func (s *Server) Proxies() []Proxy { return nil }

// Totals returns the server's counts.
func (s *Server) Totals() Totals { return Totals{} }
