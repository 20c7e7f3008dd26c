package middleware

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

type transportFunc func(*http.Request) *http.Response

func (f transportFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r), nil }

// failingWith answers each call with a 503 that has this mark.
func failingWith(mark string) http.RoundTripper {
	return Transport(transportFunc(func(*http.Request) *http.Response {
		return &http.Response{StatusCode: 503, Header: header(errorHeader, mark, outcomeHeader, "budget"), Body: http.NoBody}
	}))
}

func header(pairs ...string) http.Header {
	h := http.Header{}
	for i := 0; i < len(pairs); i += 2 {
		h.Add(pairs[i], pairs[i+1])
	}
	return h
}

func call(ctx context.Context, through http.RoundTripper, h http.Header) error {
	r := httptest.NewRequestWithContext(ctx, "GET", "http://below/", nil)
	r.Header = h
	response, err := through.RoundTrip(r)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	return OutcomeOf(response)
}

func serve(handler http.HandlerFunc, h http.Header) http.Header {
	r, recorder := httptest.NewRequest("GET", "/", nil), httptest.NewRecorder()
	r.Header = h
	Handler(handler).ServeHTTP(recorder, r)
	return recorder.Header()
}

func TestWhatIsSentOn(t *testing.T) {
	for _, c := range []struct {
		name               string
		incoming, outgoing http.Header
		want               string // timeout, count and id
	}{
		{"everything", header(timeoutHeader, "850", retriesHeader, "2", requestIDHeader, "abc"), nil, "740|2|abc"},
		{"nothing is made up", header(), header(), "||"},
		{"malformed timeout", header(timeoutHeader, "-5"), header(), "||"},
		{"huge timeout", header(timeoutHeader, strings.Repeat("9", 30)), header(), "||"},
		{"an upgrade", header(timeoutHeader, "850", "Upgrade", "websocket", retriesHeader, "1"), header(), "|1|"},
		{"no time left", header(timeoutHeader, "50"), header(), "0||"},
		{"the call's own shorter timeout", header(timeoutHeader, "850"), header(timeoutHeader, "200"), "200||"},
		{"the call's own longer timeout", header(timeoutHeader, "850"), header(timeoutHeader, "800"), "740||"},
		{"the count is not the program's to change", header(retriesHeader, "1", requestIDHeader, "abc"), header(retriesHeader, "0", requestIDHeader, "mine"), "|1|mine"},
	} {
		synctest.Test(t, func(t *testing.T) {
			var got string
			below := Transport(transportFunc(func(r *http.Request) *http.Response {
				got = r.Header.Get(timeoutHeader) + "|" + r.Header.Get(retriesHeader) + "|" + r.Header.Get(requestIDHeader)
				return &http.Response{StatusCode: 200, Body: http.NoBody}
			}))
			before := len(c.outgoing)
			serve(func(_ http.ResponseWriter, r *http.Request) {
				time.Sleep(100 * time.Millisecond)
				_ = call(r.Context(), below, c.outgoing)
			}, c.incoming)
			if got != c.want || len(c.outgoing) != before {
				t.Errorf("%s: sent %q, want %q, with the caller's request left alone", c.name, got, c.want)
			}
		})
	}
}

func TestContextEndsAtTheDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		serve(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }, header(timeoutHeader, "850"))
		if elapsed := time.Since(start); elapsed != 850*time.Millisecond {
			t.Errorf("the context ended after %s", elapsed)
		}
	})
}

func TestWrappingTwiceKeepsTheMark(t *testing.T) {
	inner := Handler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_ = call(r.Context(), failingWith("considered"), header())
		NotRetryable(r.Context())
		w.WriteHeader(http.StatusServiceUnavailable)
	}))
	if got := serve(inner.ServeHTTP, header()).Get(errorHeader); got != "cause=relayed, class=unavailable, retryable=?0" {
		t.Errorf("marked %q", got)
	}
}

func TestServerSeesTheFormAndThePattern(t *testing.T) {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /upload", func(_ http.ResponseWriter, r *http.Request) { _ = r.ParseMultipartForm(100) })
	r := httptest.NewRequest("POST", "/upload", strings.NewReader("--b\r\nContent-Disposition: form-data; name=a\r\n\r\n1\r\n--b--"))
	r.Header.Set("Content-Type", "multipart/form-data; boundary=b")
	if Handler(mux).ServeHTTP(httptest.NewRecorder(), r); r.MultipartForm == nil || r.Pattern != "POST /upload" {
		t.Errorf("it has the form %v and the pattern %q", r.MultipartForm, r.Pattern)
	}
}

func TestNoResponseHasNoOutcome(t *testing.T) {
	if err := OutcomeOf(nil); err != nil {
		t.Error(err)
	}
}

func TestMarks(t *testing.T) {
	same := func(ctx context.Context) context.Context { return ctx }
	final := func(ctx context.Context) context.Context { NotRetryable(ctx); return ctx }
	for _, c := range []struct {
		below  string
		ctx    func(context.Context) context.Context
		status int
		want   string
	}{
		{"cause=own, attempts=3, considered", same, 503, "cause=relayed, class=unavailable"},
		{"attempts=1, considered=?1", same, 504, "cause=relayed, class=timeout"},
		{"cause=relayed, attempts=1", same, 500, "cause=relayed, class=internal"},
		{"cause=own, attempts=1", same, 503, "cause=own, class=unavailable"}, // nobody below could retry
		{"considered=?0", same, 429, "cause=own, class=overload"},
		{"cause=own, retryable=?0, attempts=1", same, 503, "cause=own, class=unavailable, retryable=?0"},
		{"considered, !!!", same, 503, "cause=own, class=unavailable"},
		{"cause=:AAAA:, considered=(1 2)", same, 404, "cause=own"},
		{"cause=relayed, retryable=?0, considered", Optional, 503, "cause=own, class=unavailable"},
		{"", final, 503, "cause=own, class=unavailable, retryable=?0"},
		{"considered", final, 200, ""},
	} {
		got := serve(func(w http.ResponseWriter, r *http.Request) {
			if err := call(c.ctx(r.Context()), failingWith(c.below), nil); !errors.Is(err, ErrBudget) {
				t.Errorf("the call's outcome is %v", err)
			}
			w.WriteHeader(c.status)
		}, header())
		if got.Get(errorHeader) != c.want {
			t.Errorf("after %q, a %d is marked %q, want %q", c.below, c.status, got.Get(errorHeader), c.want)
		}
	}
}

func TestReverseProxyDoesNotPassOnAnotherHopsHeaders(t *testing.T) {
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: "below"})
	proxy.Transport = failingWith("cause=own, attempts=3, considered")
	got := serve(proxy.ServeHTTP, header())
	if marks := got.Values(errorHeader); len(marks) != 1 || marks[0] != "cause=relayed, class=unavailable" || got.Get(outcomeHeader) != "" {
		t.Errorf("the response has %v", got)
	}
}

func TestConcurrentCallsAndRequestsKeepToThemselves(t *testing.T) {
	var requests sync.WaitGroup
	for i := range 40 {
		requests.Go(func() {
			got := serve(func(w http.ResponseWriter, r *http.Request) {
				var calls sync.WaitGroup
				for j := range 20 {
					ctx := Optional(r.Context())
					if j == i { // so only the first 20 requests have a call to blame
						ctx = r.Context()
					}
					calls.Go(func() { _ = call(ctx, failingWith("considered"), nil) })
				}
				calls.Wait()
				w.WriteHeader(http.StatusConflict)
			}, header())
			if relayed := got.Get(errorHeader) == "cause=relayed"; relayed != (i < 20) {
				t.Errorf("request %d is marked %q", i, got.Get(errorHeader))
			}
		})
	}
	requests.Wait()
}

func TestFlushingAndHijackingWork(t *testing.T) {
	received := make(chan struct{})
	server := httptest.NewServer(Handler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/flush" {
			w.(http.Flusher).Flush()
			<-received
			if err := http.NewResponseController(w).SetWriteDeadline(time.Now().Add(time.Minute)); err == nil {
				_, _ = io.WriteString(w, "flushed")
			}
			return
		}
		connection, _, err := w.(http.Hijacker).Hijack()
		if err == nil {
			_, _ = io.WriteString(connection, "HTTP/1.0 200 OK\r\n\r\nhijacked")
			connection.Close()
		}
	})))
	defer server.Close()
	for _, verb := range []string{"flush", "hijack"} {
		response, err := server.Client().Get(server.URL + "/" + verb)
		if err != nil {
			t.Fatal(err)
		}
		if verb == "flush" {
			close(received)
		}
		body, _ := io.ReadAll(response.Body)
		response.Body.Close()
		if string(body) != verb+"ed" {
			t.Errorf("%s gave %q", verb, body)
		}
	}
}
