package middleware

import (
	"context"
	"strconv"
	"sync/atomic"
	"time"
)

const (
	timeoutHeader   = "retrymesh-timeout"
	retriesHeader   = "retrymesh-retries"
	errorHeader     = "retrymesh-error"
	outcomeHeader   = "retrymesh-outcome"
	requestIDHeader = "x-request-id"
)

// request is what is known about one request while it is being served.
type request struct {
	id, retries  string      // as they came; only a proxy may make up or change the count
	relayed      atomic.Bool // a call failed whose retry was already considered
	notRetryable atomic.Bool
}

type (
	requestKey  struct{}
	optionalKey struct{}
)

// headers reads the values of a header, from HTTP or from gRPC metadata.
type headers func(name string) []string

func (h headers) first(name string) string {
	if values := h(name); len(values) > 0 {
		return values[0]
	}
	return ""
}

// begin returns the context in which to serve a request. The caller's time is
// counted from now on this machine's clock, so clocks need not agree.
func begin(ctx context.Context, incoming headers) (context.Context, *request, context.CancelFunc) {
	r := requestOf(ctx) // a server and its sub-router may both be wrapped
	if r == nil {
		r = &request{id: incoming.first(requestIDHeader), retries: incoming.first(retriesHeader)}
		ctx = context.WithValue(ctx, requestKey{}, r)
	}
	if left, ok := parseTimeout(incoming); ok {
		ctx, cancel := context.WithTimeout(ctx, left)
		return ctx, r, cancel
	}
	return ctx, r, func() {}
}

func parseTimeout(h headers) (time.Duration, bool) {
	ms, err := strconv.ParseUint(h.first(timeoutHeader), 10, 32)
	return time.Duration(ms) * time.Millisecond, err == nil
}

func requestOf(ctx context.Context) *request {
	r, _ := ctx.Value(requestKey{}).(*request)
	return r
}

// forward sets the headers of a call made in ctx, which is to end early by margin.
// A request id or a shorter timeout that it has already stays.
func forward(ctx context.Context, margin time.Duration, outgoing headers, set func(name, value string)) {
	if deadline, ok := ctx.Deadline(); ok {
		left := max(0, time.Until(deadline)-margin)
		if stated, ok := parseTimeout(outgoing); !ok || left < stated {
			set(timeoutHeader, strconv.FormatInt(left.Milliseconds(), 10))
		}
	}
	r := requestOf(ctx)
	if r == nil {
		return
	}
	if r.id != "" && outgoing.first(requestIDHeader) == "" {
		set(requestIDHeader, r.id)
	}
	if r.retries != "" {
		set(retriesHeader, r.retries)
	}
}

// noteFailure records that a call made in ctx failed with these response headers.
func noteFailure(ctx context.Context, response headers) {
	r := requestOf(ctx)
	if r == nil || ctx.Value(optionalKey{}) != nil {
		return
	}
	below := parseMark(response(errorHeader))
	// If nobody below could retry, the error counts as this service's own, and the chance passes up.
	if below.considered || below.relayed {
		r.relayed.Store(true)
	}
	if below.notRetryable {
		r.notRetryable.Store(true)
	}
}

// Optional returns a context for calls that the request can do without. If one
// fails, and the request then fails for another reason, the call is not blamed.
func Optional(ctx context.Context) context.Context {
	return context.WithValue(ctx, optionalKey{}, true)
}

// NotRetryable says that if the request being served in ctx fails, no hop
// should retry it. Call it before the response's status is written.
func NotRetryable(ctx context.Context) {
	if r := requestOf(ctx); r != nil {
		r.notRetryable.Store(true)
	}
}
