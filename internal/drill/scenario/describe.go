package scenario

import (
	"fmt"
	"strings"

	"google.golang.org/grpc/codes"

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

// String says in a clause what goes wrong.
func (f Fault) String() string {
	effects := those([]phrase{
		{f.ServiceTime > 0, "takes " + f.ServiceTime.String()},
		{f.Count == Stripped, "strips the count"},
		{f.Count == Garbled, "garbles the count"},
		{f.Mark == Stripped, "strips its marks"},
		{f.Mark == Garbled, "garbles its marks"},
		{f.Mark == Own || f.Mark == Relayed, "marks every error " + string(f.Mark)},
		{f.NotRetryable, "forbids retries"},
		{f.Down, "is down"},
		{f.Hang, "hangs"},
		{f.Reset, "resets"},
		{f.GRPCCode != codes.OK, "answers " + CodeName(f.GRPCCode)},
		{f.Status != 0, fmt.Sprint("answers ", f.Status)},
	})
	return f.Service + " " + strings.Join(effects, " and ") + strings.Join(those([]phrase{
		{f.RetryAfter > 0, " with Retry-After " + f.RetryAfter.String()},
		{f.AfterCalls, " after its calls"},
		{f.Route != "", " on route " + f.Route},
		{f.Hosts > 0, fmt.Sprintf(" on %d of its hosts", f.Hosts)},
		{f.Percent > 0, fmt.Sprintf(" for %g%% of attempts", f.Percent)},
		{f.FirstAttempts > 0, fmt.Sprintf(" for the first %d of a request's attempts", f.FirstAttempts)},
		{f.Requests > 0, fmt.Sprintf(", in %d of the requests", f.Requests)},
	}), "")
}

type phrase struct {
	applies bool
	text    string
}

func those(phrases []phrase) (applying []string) {
	for _, p := range phrases {
		if p.applies {
			applying = append(applying, p.text)
		}
	}
	return applying
}
