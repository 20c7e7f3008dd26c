package e2e

import (
	"io"
	"log"
	"net"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"
)

// backend is a server that records the requests that it gets, over HTTP/1.1 or HTTP/2.
type backend struct {
	mu           sync.Mutex
	handler      http.HandlerFunc
	requests     []hit
	active, peak int
}

type hit struct {
	*http.Request
	at time.Time
}

// backend listens at @name.
func (m *mesh) backend(name string, handler http.HandlerFunc) *backend {
	return m.backendOn(must(net.Listen("tcp", m.address(name).String())), handler)
}

func (m *mesh) backendOn(listener net.Listener, handler http.HandlerFunc) *backend {
	b := &backend{handler: handler}
	server := &http.Server{Handler: b, Protocols: &http.Protocols{}, ErrorLog: log.New(io.Discard, "", 0)}
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetUnencryptedHTTP2(true)
	go func() { _ = server.Serve(listener) }()
	m.t.Cleanup(func() { _ = server.Close() })
	return b
}

func (b *backend) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	b.mu.Lock()
	b.requests = append(b.requests, hit{r, time.Now()})
	b.active++
	b.peak = max(b.peak, b.active)
	handler := b.handler
	b.mu.Unlock()
	defer func() {
		b.mu.Lock()
		b.active--
		b.mu.Unlock()
	}()
	handler(w, r)
}

// become changes how the backend answers.
func (b *backend) become(handler http.HandlerFunc) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.handler = handler
}

func (b *backend) seen() []hit {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.requests)
}

func (b *backend) hits() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.requests)
}

// take returns the requests so far, and forgets them.
func (b *backend) take() []hit {
	b.mu.Lock()
	defer b.mu.Unlock()
	taken := b.requests
	b.requests = nil
	return taken
}

// wantHits checks the requests since they were last taken, and takes them.
func (b *backend) wantHits(t testing.TB, want int) []hit {
	t.Helper()
	taken := b.take()
	if len(taken) != want {
		t.Fatalf("the backend got %d requests, want %d", len(taken), want)
	}
	return taken
}

// answer takes headers in pairs of name and value.
func answer(status int, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		for pair := range slices.Chunk(headers, 2) {
			w.Header().Add(pair[0], pair[1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, "from the backend")
	}
}

func hang(_ http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	<-r.Context().Done()
}

func reset(_ http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	panic(http.ErrAbortHandler)
}

// until holds each request until release is closed.
func until(release <-chan struct{}, then http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-release:
			then(w, r)
		case <-r.Context().Done():
		}
	}
}

// failFirst fails the first n attempts of each call, and serves the rest.
func failFirst(n int, failure http.HandlerFunc) http.HandlerFunc {
	var mu sync.Mutex
	attempts := map[string]int{}
	return func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		attempts[r.Header.Get("x-request-id")]++
		fail := attempts[r.Header.Get("x-request-id")] <= n
		mu.Unlock()
		if fail {
			failure(w, r)
		} else {
			answer(http.StatusOK)(w, r)
		}
	}
}

// relay is a service that passes each request on through its proxy, and a failure up as a 503.
func relay(through *proxy, url string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if through.get(url, "x-request-id: "+r.Header.Get("x-request-id")).status != http.StatusOK {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}
}
