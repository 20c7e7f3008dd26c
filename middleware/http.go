package middleware

import (
	"net/http"
	"time"

	"github.com/felixge/httpsnoop"
)

// Handler gives each request's context the caller's deadline, and marks each
// response of status 400 or above as the service's own error or a relayed one.
// The [http.ResponseWriter] that next gets can flush and hijack if the server's can.
// An upgrade, as to a WebSocket, gets no deadline.
func Handler(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, served, cancel := begin(r.Context(), func(name string) []string {
			if name == timeoutHeader && r.Header.Get("Upgrade") != "" {
				return nil // the time for a handshake is not the connection's lifetime
			}
			return r.Header.Values(name)
		})
		defer cancel()
		inner := r.WithContext(ctx)
		// The server removes an upload's files only if it finds them here, and outer wrappers read the pattern.
		defer func() { r.MultipartForm, r.Pattern = inner.MultipartForm, inner.Pattern }()
		marking := httpsnoop.Hooks{WriteHeader: func(write httpsnoop.WriteHeaderFunc) httpsnoop.WriteHeaderFunc {
			return func(status int) {
				// A reverse proxy copies these from below, where they describe another hop.
				w.Header().Del(outcomeHeader)
				w.Header().Del(errorHeader)
				if status >= http.StatusBadRequest {
					w.Header().Set(errorHeader, served.mark(classOfStatus(status)))
				}
				write(status)
			}
		}}
		next.ServeHTTP(httpsnoop.Wrap(w, marking), inner)
	})
}

func classOfStatus(status int) string {
	switch status {
	case http.StatusRequestTimeout, http.StatusGatewayTimeout:
		return classTimeout
	case http.StatusTooManyRequests:
		return classOverload
	case http.StatusBadGateway, http.StatusServiceUnavailable:
		return classUnavailable
	}
	if status >= http.StatusInternalServerError {
		return classInternal
	}
	return ""
}

// proxyMargin lets the proxy time a call out before its context ends. A caller
// that hangs up first gets no outcome, and the breaker does not count the call.
const proxyMargin = 10 * time.Millisecond

// Transport sends on the time left, less 10 ms, and the request id and the retry count
// of each call's context, and notes the calls that fail. A nil next means [http.DefaultTransport].
// Like any [http.RoundTripper] it returns a failed response as a response; see [OutcomeOf].
func Transport(next http.RoundTripper) http.RoundTripper {
	if next == nil {
		next = http.DefaultTransport
	}
	return transport{next}
}

type transport struct{ next http.RoundTripper }

func (t transport) RoundTrip(r *http.Request) (*http.Response, error) {
	ctx := r.Context()
	r = r.Clone(ctx)
	if r.Header == nil {
		r.Header = http.Header{}
	}
	forward(ctx, proxyMargin, r.Header.Values, r.Header.Set)
	response, err := t.next.RoundTrip(r)
	if err == nil && response.StatusCode >= http.StatusBadRequest {
		noteFailure(ctx, response.Header.Values)
	}
	return response, err
}

// CloseIdleConnections lets [http.Client.CloseIdleConnections] reach the wrapped transport.
func (t transport) CloseIdleConnections() { (&http.Client{Transport: t.next}).CloseIdleConnections() }
