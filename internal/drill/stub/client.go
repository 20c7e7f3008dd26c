package stub

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"sync"
	"time"

	"google.golang.org/grpc"

	"github.com/retrymesh/retrymesh/internal/drill/journal"
	"github.com/retrymesh/retrymesh/internal/drill/workload"
	"github.com/retrymesh/retrymesh/model"
)

const (
	callHeader      = "drill-call" // the call's ID in the journal
	stubHeader      = "drill-stub" // on every response that a stub wrote
	attemptHeader   = "x-envoy-attempt-count"
	requestIDHeader = "x-request-id"
	timeoutHeader   = "retrymesh-timeout"
	retriesHeader   = "retrymesh-retries"
	errorHeader     = "retrymesh-error"
	outcomeHeader   = "retrymesh-outcome"
)

// entryRequest is what users send. Nothing routes it, and the journal says which route it is for.
var entryRequest = workload.Request{Method: http.MethodPost, Path: "/drill.User/Enter"}

// message is a call, ready to send.
type message struct {
	workload.Request
	call    *journal.Call
	to      model.Address
	reserve time.Duration // kept back from the time that the callee is told
	counted bool          // a user's, which starts the count of retries as a caller's proxy would
}

// headers are those that the middleware does not add.
func (m message) headers(ctx context.Context) map[string]string {
	id := strconv.Itoa(m.call.ID)
	headers := map[string]string{callHeader: id}
	if m.call.Parent == nil {
		headers[requestIDHeader] = "drill-" + strconv.Itoa(m.call.Request.ID)
	}
	if deadline, ok := ctx.Deadline(); ok && m.reserve > 0 { // the middleware keeps the shorter time
		headers[timeoutHeader] = strconv.FormatInt(max(0, (time.Until(deadline)-m.reserve).Milliseconds()), 10)
	}
	if m.counted {
		headers[retriesHeader] = "0"
	}
	if route := m.call.Route; route != nil && route.IdempotencyKey.On() {
		headers[route.IdempotencyKey.Value] = id
	}
	return headers
}

// client sends messages in any protocol, and never repeats one.
type client struct {
	transport *http.Transport

	mu       sync.Mutex
	channels map[channel]*grpc.ClientConn
}

func newClient(throughProxy bool) *client {
	return &client{
		// net/http repeats a request that is reset on a connection it has used before. A proxy resets none.
		transport: &http.Transport{DisableKeepAlives: !throughProxy, MaxIdleConnsPerHost: 1024},
		channels:  map[channel]*grpc.ClientConn{},
	}
}

func (c *client) send(ctx context.Context, m message) journal.Reply {
	switch m.call.Callee.Protocol {
	case model.GRPC:
		return c.sendGRPC(ctx, m)
	case model.TCP:
		return sendTCP(ctx, m)
	}
	return c.sendHTTP(ctx, m)
}

func (c *client) close() {
	c.transport.CloseIdleConnections()
	for _, conn := range c.channels {
		_ = conn.Close()
	}
}

func noReply(ctx context.Context) journal.Reply {
	return journal.Reply{Status: "no reply", TimedOut: errors.Is(ctx.Err(), context.DeadlineExceeded)}
}
