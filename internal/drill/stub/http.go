package stub

import (
	"context"
	"io"
	"log"
	"math"
	"net"
	"net/http"
	"strconv"

	"github.com/retrymesh/retrymesh/internal/drill/journal"
)

func (h *host) serveHTTP(listener net.Listener) (stop func()) {
	server := &http.Server{Handler: http.HandlerFunc(h.handleHTTP), Protocols: new(http.Protocols), ErrorLog: log.New(io.Discard, "", 0)}
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetUnencryptedHTTP2(true)
	go func() { _ = server.Serve(listener) }()
	return func() { _ = server.Close() }
}

func (h *host) handleHTTP(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := withToldTime(r.Context(), r.Header.Get(timeoutHeader))
	defer cancel()
	reply := h.serve(ctx, r.Header.Get)
	if reply.reset {
		panic(http.ErrAbortHandler)
	}
	w.Header().Set(stubHeader, "1")
	if reply.retryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(reply.retryAfter.Seconds()))))
	}
	w.WriteHeader(reply.status)
}

func (c *client) sendHTTP(ctx context.Context, m message) journal.Reply {
	request, err := http.NewRequestWithContext(ctx, m.Method, "http://"+m.to.String()+m.Path, nil)
	if err != nil {
		return journal.Reply{Status: err.Error()}
	}
	request.Host = m.call.Callee.Name
	for name, value := range m.headers(ctx) {
		request.Header.Set(name, value)
	}
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return noReply(ctx)
	}
	defer response.Body.Close()
	_, _ = io.Copy(io.Discard, response.Body) // so that the connection is used again
	return journal.Reply{
		Served:   response.StatusCode == http.StatusOK,
		Status:   strconv.Itoa(response.StatusCode),
		Outcome:  response.Header.Get(outcomeHeader),
		FromStub: response.Header.Get(stubHeader) != "",
		TimedOut: response.StatusCode == http.StatusGatewayTimeout,
	}
}
