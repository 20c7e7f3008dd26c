package scenario

import (
	"fmt"
	"strings"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/retrymesh/retrymesh/model"
)

// Fault is something that goes wrong in one service.
type Fault struct {
	At      model.Pos
	Service string

	// What happens. ServiceTime can go with any of the others but Down.
	Status      int
	GRPCCode    codes.Code
	RetryAfter  time.Duration
	ServiceTime time.Duration
	Hang        bool
	Reset       bool
	Down        bool // refuses connections

	// To which attempts. Each narrows it, unless it is zero.
	Route         string
	Hosts         int     // the first so many of the service's
	Requests      int     // the first so many of each phase's
	FirstAttempts int     // of each request, on each hop
	Percent       float64 // drawn from the seed
}

// OnHost reports whether the fault takes in a host, counting from 0.
func (f Fault) OnHost(host int) bool { return f.Hosts == 0 || host < f.Hosts }

// String says in a clause what goes wrong.
func (f Fault) String() string {
	var effects []string
	if f.ServiceTime > 0 {
		effects = append(effects, "takes "+f.ServiceTime.String())
	}
	switch {
	case f.Down:
		effects = append(effects, "is down")
	case f.Hang:
		effects = append(effects, "hangs")
	case f.Reset:
		effects = append(effects, "resets")
	case f.GRPCCode != codes.OK:
		effects = append(effects, "answers "+CodeName(f.GRPCCode))
	case f.Status != 0:
		effects = append(effects, fmt.Sprint("answers ", f.Status))
	}
	clause := []string{f.Service, " ", strings.Join(effects, " and ")}
	for _, part := range []struct {
		stated bool
		text   string
	}{
		{f.RetryAfter > 0, " with Retry-After " + f.RetryAfter.String()},
		{f.Route != "", " on route " + f.Route},
		{f.Hosts > 0, fmt.Sprintf(" on %d of its hosts", f.Hosts)},
		{f.Percent > 0, fmt.Sprintf(" for %g%% of attempts", f.Percent)},
		{f.FirstAttempts > 0, fmt.Sprintf(" for the first %d of a request's attempts", f.FirstAttempts)},
		{f.Requests > 0, fmt.Sprintf(", in %d of the requests", f.Requests)},
	} {
		if part.stated {
			clause = append(clause, part.text)
		}
	}
	return strings.Join(clause, "")
}

// codeNames are spelt as in a policy, and indexed by code.
var codeNames = []string{
	"ok", "cancelled", "unknown", "invalid-argument", "deadline-exceeded", "not-found", "already-exists",
	"permission-denied", "resource-exhausted", "failed-precondition", "aborted", "out-of-range",
	"unimplemented", "internal", "unavailable", "data-loss", "unauthenticated",
}

// CodeName is what a scenario calls a gRPC code.
func CodeName(code codes.Code) string {
	if int(code) >= len(codeNames) {
		return code.String()
	}
	return codeNames[code]
}
