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
	"github.com/retrymesh/retrymesh/middleware"
)

func (h *host) serveHTTP(listener net.Listener) (stop func()) {
	server := &http.Server{Handler: http.HandlerFunc(h.handleHTTP), Protocols: new(http.Protocols), ErrorLog: log.New(io.Discard, "", 0)}
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetUnencryptedHTTP2(true)
	go func() { _ = server.Serve(listener) }()
	return func() { _ = server.Close() }
}

func (h *host) handleHTTP(w http.ResponseWriter, r *http.Request) {
	reply := h.serve(r.Context(), r.Header.Get, inHandler(r))
	if reply.reset {
		panic(http.ErrAbortHandler)
	}
	w.Header().Set(stubHeader, "1")
	if reply.mark != "" {
		w.Header().Set(errorHeader, reply.mark)
	}
	if reply.retryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(reply.retryAfter.Seconds()))))
	}
	w.WriteHeader(reply.status)
}

func inHandler(r *http.Request) inMiddleware {
	return func(ctx context.Context, count string, work func(context.Context) answer) (reply answer) {
		shown, held := r.Clone(ctx), heldResponse{}
		shown.Header.Set(retriesHeader, count)
		middleware.Handler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			reply = work(r.Context())
			w.WriteHeader(reply.status)
		})).ServeHTTP(held, shown)
		reply.mark = held.Header().Get(errorHeader)
		return reply
	}
}

// heldResponse keeps a response's headers, and sends nothing.
type heldResponse http.Header

func (r heldResponse) Header() http.Header          { return http.Header(r) }
func (heldResponse) WriteHeader(int)                {}
func (heldResponse) Write(body []byte) (int, error) { return len(body), nil }

func (c *client) sendHTTP(ctx context.Context, m message) journal.Reply {
	request, err := http.NewRequestWithContext(ctx, m.Method, "http://"+m.to.String()+m.Path, nil)
	if err != nil {
		return journal.Reply{Status: err.Error()}
	}
	request.Host = m.call.Callee.Name
	for name, value := range m.headers(ctx) {
		request.Header.Set(name, value)
	}
	response, err := middleware.Transport(c.transport).RoundTrip(request)
	if err != nil {
		return noReply(ctx)
	}
	defer response.Body.Close()
	_, _ = io.Copy(io.Discard, response.Body) // so that the connection is used again
	return journal.Reply{
		Served:   response.StatusCode == http.StatusOK,
		Status:   strconv.Itoa(response.StatusCode),
		Outcome:  response.Header.Get(outcomeHeader),
		Mark:     response.Header.Get(errorHeader),
		FromStub: response.Header.Get(stubHeader) != "",
		TimedOut: response.StatusCode == http.StatusGatewayTimeout,
	}
}
