package stub

import (
	"cmp"
	"context"
	"net/http"
	"strconv"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/retrymesh/retrymesh/internal/drill/journal"
	"github.com/retrymesh/retrymesh/internal/drill/scenario"
	"github.com/retrymesh/retrymesh/middleware"
	"github.com/retrymesh/retrymesh/model"
)

// answer is what a stub replies, in the terms of each protocol.
type answer struct {
	status     int
	code       codes.Code
	retryAfter time.Duration
	reset      bool
	mark       string
	why        string // for the trace
}

var (
	served      = answer{status: http.StatusOK}
	relayed     = answer{status: http.StatusServiceUnavailable, code: codes.Unavailable, why: "passed up"}
	queueFull   = answer{status: http.StatusServiceUnavailable, code: codes.Unavailable, why: "queue full"}
	outOfTime   = answer{status: http.StatusGatewayTimeout, code: codes.DeadlineExceeded, why: "gave up"}
	unavailable = answer{status: http.StatusServiceUnavailable, code: codes.Unavailable}
)

func (a answer) describe(protocol model.Protocol) string {
	text := strconv.Itoa(a.status)
	switch {
	case a.reset:
		return "reset"
	case protocol == model.GRPC:
		text = scenario.CodeName(a.code)
	case protocol == model.TCP:
		text = tcpWord(a)
	}
	if a.why != "" {
		text += ", " + a.why
	}
	return text
}

// serve answers one attempt, whatever protocol brought it.
func (h *host) serve(ctx context.Context, header func(name string) string, wrapped inMiddleware) answer {
	if !h.admit() {
		return unavailable
	}
	defer h.serving.Done()
	number, _ := strconv.Atoi(header(attemptHeader))
	attempt := h.journal.Arrive(header(callHeader), h.index, number)
	if attempt == nil { // a health check, which passes as long as the host is up
		return served
	}
	count, mark := h.tampering(attempt)
	attempt.Count = header(retriesHeader)
	attempt.CountOut = tampered(attempt.Count, count, garbledCount)
	reply := wrapped(ctx, attempt.CountOut, func(ctx context.Context) answer { return h.attend(ctx, attempt) })
	if h.service.HasProvenance() && !reply.reset {
		attempt.TrueMark = reply.mark
	}
	attempt.Mark = tampered(attempt.TrueMark, mark, garbledMark)
	reply.mark = attempt.Mark
	return reply
}

// attend sees an attempt through. The context ends when its caller leaves or its time is up.
func (h *host) attend(ctx context.Context, attempt *journal.Attempt) answer {
	left := make(chan time.Duration, 1)
	stopWatching := context.AfterFunc(ctx, func() { left <- h.journal.Now() })

	ctx, cancel := h.workingTime(ctx, attempt.Call.Route)
	defer cancel()
	reply := h.queue(ctx, attempt)

	if !stopWatching() {
		attempt.Abandoned = <-left
	}
	attempt.Ended, attempt.Result = h.journal.Now(), reply.describe(h.service.Protocol)
	if h.slots != nil && attempt.Started > 0 { // only now, or the next would seem to start before this has ended
		h.slots.Release(1)
	}
	return reply
}

// workingTime is the context in which an attempt is worked on.
func (h *host) workingTime(ctx context.Context, route *model.Route) (context.Context, context.CancelFunc) {
	limit := model.Unlimited
	if h.settings.IgnoreCancellation {
		ctx = context.WithoutCancel(ctx)
	} else if route != nil {
		limit = route.Deadline.Or(limit)
	}
	ctx, cancel := within(ctx, limit)
	unhook := context.AfterFunc(h.halted, cancel)
	return ctx, func() {
		unhook()
		cancel()
	}
}

func within(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	if limit == model.Unlimited {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, limit)
}

// queue has an attempt wait for a slot, which it keeps during its own calls, like a thread.
func (h *host) queue(ctx context.Context, attempt *journal.Attempt) answer {
	attempt.Started = attempt.Arrived
	if h.slots == nil {
		return h.perform(ctx, attempt)
	}
	held := int(h.held.Add(1))
	defer h.held.Add(-1)
	if !h.slots.TryAcquire(1) {
		attempt.Started = 0
		if room := h.settings.Queue; room != nil && held > h.settings.Slots+*room {
			attempt.Shed = true
			return queueFull
		}
		if h.slots.Acquire(ctx, 1) != nil {
			return outOfTime
		}
		attempt.Started = h.journal.Now()
	}
	return h.perform(ctx, attempt)
}

func (h *host) perform(ctx context.Context, attempt *journal.Attempt) answer {
	current := h.faults.Load()
	fault := h.faultFor(current.list, attempt)
	serviceTime := cmp.Or(fault.ServiceTime, h.settings.ServiceTime)
	if !await(ctx, time.After(serviceTime)) {
		return outOfTime
	}
	attempt.Overslept = journal.Span{Start: attempt.Started + serviceTime, End: h.journal.Now()}
	if fault.NotRetryable {
		middleware.NotRetryable(ctx)
	}
	if fault.AfterCalls {
		h.callAll(ctx, attempt)
	}
	switch {
	case fault.Hang && !await(ctx, current.ended):
		return outOfTime
	case fault.Reset:
		return answer{reset: true}
	case fault.Answers():
		// Both, since under the old policy the service may speak another protocol.
		return answer{status: cmp.Or(fault.Status, unavailable.status), code: cmp.Or(fault.GRPCCode, unavailable.code), retryAfter: fault.RetryAfter}
	case !h.callAll(ctx, attempt):
		return relayed
	}
	return served
}

// faultFor returns the first fault that takes in an attempt, or else the zero Fault.
func (h *host) faultFor(list []scenario.Fault, attempt *journal.Attempt) scenario.Fault {
	call := attempt.Call
	for i, f := range list {
		if f.Service == h.service.Name && f.OnHost(h.index) &&
			(f.Route == "" || call.Route != nil && f.Route == call.Route.Name) &&
			(f.Requests == 0 || call.Request.Index < f.Requests) &&
			(f.FirstAttempts == 0 || attempt.Nth <= f.FirstAttempts) &&
			(f.Percent == 0 || 100*attempt.Draw(i) < f.Percent) {
			return f
		}
	}
	return scenario.Fault{}
}

func await[T any](ctx context.Context, event <-chan T) bool {
	select {
	case <-event:
		return true
	case <-ctx.Done():
		return false
	}
}
