package describe

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/retrymesh/retrymesh/model"
)

// Duration writes a time that may be unlimited.
func Duration(d time.Duration) string {
	if d == model.Unlimited {
		return "none"
	}
	return d.String()
}

// Timeout returns the sum that gives a hop's timeout: where the time starts, and then each reserve taken from it.
// It is empty if there is no timeout.
func Timeout(hop *model.Hop) []Fact {
	const mostReserves = 5
	if hop.Time.Limit == nil {
		return nil
	}
	var terms []Fact
	for hop.Time.Cut() {
		caller, available := hop.Caller, hop.Time.Available
		terms = append(terms, Fact{caller.Name + "'s reserve", "-" + caller.Reserve.Value.String(), caller.Reserve.At})
		switch hop = available.Above; {
		case available.Deadline != nil:
			return from(Fact{caller.Name + "'s deadline", available.Deadline.Value.String(), available.Deadline.At}, terms)
		case hop.Time.Try < hop.Time.Timeout:
			return from(Fact{"per_try_timeout of " + hop.String(), hop.Time.Try.String(), hop.Call.Retry.PerTryTimeout.At}, terms)
		case len(terms) == mostReserves && hop.Time.Cut():
			return from(Fact{"timeout of " + hop.String(), hop.Time.Timeout.String(), hop.Pos()}, terms)
		}
	}
	limit := hop.Time.Limit
	start := Fact{"timeout in " + limit.Layer.String(), limit.Value.String(), limit.At}
	switch {
	case hop.Time.Raised:
		start.Name = hop.Callee.Name + "'s deadline"
	case limit.At.IsZero():
		start.Name = "default timeout"
	}
	if len(terms) > 0 && !hop.Time.Raised {
		start.Name += ", for " + hop.String()
	}
	return from(start, terms)
}

func from(start Fact, reserves []Fact) []Fact {
	slices.Reverse(reserves)
	return slices.Insert(reserves, 0, start)
}

// TimeoutReason says on one line where a hop's timeout comes from, or why it has none.
func TimeoutReason(hop *model.Hop) string {
	switch {
	case hop.Callee.Protocol == model.TCP:
		return "tcp takes no timeout"
	case hop.Route.Streams():
		return "the route is streaming"
	case hop.Time.Limit == nil:
		return "no proxy enforces one, and none is stated"
	}
	var parts []string
	for _, term := range Timeout(hop) {
		parts = append(parts, fmt.Sprintf("%s %s (%s)", term.Value, term.Name, term.At))
	}
	return strings.Join(parts, " ")
}
