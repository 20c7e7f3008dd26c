package scenario

import (
	"net/http"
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
	AfterCalls  bool // it makes its calls first, and then answers or resets whatever became of them

	// What a service with provenance gets wrong, or adds.
	Mark, Count  Tampering
	NotRetryable bool

	// To which attempts. Each narrows it, unless it is zero.
	Route         string
	Hosts         int     // the first so many of the service's
	Requests      int     // the first so many of each phase's
	FirstAttempts int     // of each request, on each hop
	Percent       float64 // drawn from the seed
}

// Tampering is what becomes of a provenance header. The zero value leaves it alone.
type Tampering string

// The kinds of tampering. The last two replace the cause in a mark.
const (
	Stripped Tampering = "stripped"
	Garbled  Tampering = "garbled"
	Own      Tampering = "own"
	Relayed  Tampering = "relayed"
)

// Fail makes the fault the usual failure of a protocol.
func (f *Fault) Fail(protocol model.Protocol) {
	switch protocol {
	case model.GRPC:
		f.GRPCCode = codes.Unavailable
	case model.TCP:
		f.Reset = true
	case model.HTTP, model.HTTP2:
		f.Status = http.StatusServiceUnavailable
	}
}

// Answers reports whether the fault is an error response.
func (f Fault) Answers() bool { return f.Status != 0 || f.GRPCCode != codes.OK }

// Harms reports whether the fault fails or slows an attempt, and does not only change its headers.
func (f Fault) Harms() bool { return f.Answers() || f.Reset || f.Hang || f.Down || f.ServiceTime > 0 }

// OnHost reports whether the fault takes in a host, counting from 0.
func (f Fault) OnHost(host int) bool { return f.Hosts == 0 || host < f.Hosts }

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
