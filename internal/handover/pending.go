// Package handover decides when a hop that has become an owner may start to retry.
package handover

import "time"

// Pending is a new owner that does not retry yet.
type Pending struct {
	Hop        string    // like "web -> api (search)"
	From       []string  // the old owners on its paths
	WaitingFor string    // a clause, like "calls in flight to end"
	Since      time.Time // when the policy made it an owner
	Until      time.Time // when it starts, at the latest
}
