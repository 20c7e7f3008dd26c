package scenario

import (
	"fmt"
	"strings"

	"github.com/retrymesh/retrymesh/model"
)

// String says on one line what happens in a phase.
func (p Phase) String() string {
	var parts []string
	if p.Duration > 0 {
		parts = append(parts, p.Duration.String())
	}
	const mostListed = 2
	if len(p.Traffic) > mostListed {
		parts = append(parts, fmt.Sprintf("traffic enters at %d places", len(p.Traffic)))
	} else {
		for _, traffic := range p.Traffic {
			parts = append(parts, traffic.String())
		}
	}
	for _, fault := range p.Faults {
		parts = append(parts, fault.String())
	}
	return p.Name + " (" + strings.Join(parts, "; ") + ")"
}

func (t Traffic) String() string {
	place := t.Service
	switch {
	case t.Background:
		place += "'s background job"
	case t.Route != model.CatchAllName:
		place += "'s route " + t.Route
	}
	switch {
	case t.Rate > 0:
		return fmt.Sprintf("%g requests a second to %s", t.Rate, place)
	case t.Requests == 1:
		return "1 request to " + place
	case t.Lanes == t.Requests:
		return fmt.Sprintf("%d requests at once to %s", t.Requests, place)
	}
	return fmt.Sprintf("%d requests to %s, %d at a time", t.Requests, place, t.Lanes)
}
