package e2e

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	bootstrapv3 "github.com/envoyproxy/go-control-plane/envoy/config/bootstrap/v3"
	"github.com/google/go-cmp/cmp"

	"github.com/retrymesh/retrymesh/envoy"
	"github.com/retrymesh/retrymesh/internal/drill/rig"
	"github.com/retrymesh/retrymesh/internal/telemetry"
)

// proxy is a service's Envoy, with a client that calls through it. It expects to listen at @service.
type proxy struct {
	*rig.Proxy
	t      testing.TB
	client *http.Client

	mayReject bool // it is no fault of the test's if this proxy rejects a config
}

func (m *mesh) bootstrap(service string) *bootstrapv3.Bootstrap {
	return envoy.Bootstrap(envoy.Options{Service: service, NodeID: service, Admin: must(m.ports.Reserve()), XDS: m.address("xds")})
}

// proxy starts a service's Envoy, and waits until it has its config.
func (m *mesh) proxy(service string) *proxy {
	m.t.Helper()
	return m.launch(m.bootstrap(service)).ready()
}

// launch starts an Envoy. When the test ends, it must have had no script error and have rejected nothing.
func (m *mesh) launch(bootstrap *bootstrapv3.Bootstrap) *proxy {
	service := bootstrap.Node.Cluster
	transport := &http.Transport{Proxy: http.ProxyURL(&url.URL{Scheme: "http", Host: m.address(service).String()}), MaxIdleConnsPerHost: 200}
	p := &proxy{Proxy: must(m.envoy.Start(bootstrap)), t: m.t, client: &http.Client{Transport: transport, Timeout: patience}}
	m.t.Cleanup(func() {
		if p.Err() == nil {
			if err := p.CheckScripts(context.Background()); err != nil {
				m.t.Errorf("%s's proxy: %v", service, err)
			}
			if n := p.stat(".update_rejected"); n > 0 && !p.mayReject {
				m.t.Errorf("%s's proxy rejected %d updates", service, n)
			}
		}
		transport.CloseIdleConnections()
		p.Stop()
		if m.t.Failed() {
			m.t.Logf("%s's Envoy:\n%s\n%s", service, tail(p.Log.String()), tail(p.AccessLog.String()))
		}
	})
	return p
}

func tail(log string) string { return log[max(0, len(log)-2500):] }

func (p *proxy) ready() *proxy {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	if err := p.WaitReady(ctx); err != nil {
		p.t.Fatal(err)
	}
	return p
}

// stat sums the statistics whose names end in suffix.
func (p *proxy) stat(suffix string) (sum int) {
	for name, value := range must(p.Stats(context.Background())) {
		if strings.HasSuffix(name, suffix) {
			sum += value
		}
	}
	return sum
}

// wantCounts waits until the proxy's counters for callee are just these.
func (p *proxy) wantCounts(callee string, want telemetry.Counts) {
	p.t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(5 * time.Millisecond) {
		diff := cmp.Diff(want, must(p.Counts(context.Background()))[callee])
		if diff == "" {
			return
		}
		if time.Now().After(deadline) {
			p.t.Fatalf("counters for %s (-want +got):\n%s", callee, diff)
		}
	}
}

// reply is what a call got. Its status is 0 if there was no response, and its body then says why.
type reply struct {
	status  int
	header  http.Header
	body    string
	elapsed time.Duration
}

func (r reply) outcome() string { return r.header.Get("retrymesh-outcome") }

func (r reply) want(t testing.TB, status int, outcome string) {
	t.Helper()
	if r.status != status || r.outcome() != outcome {
		t.Errorf("got %d with outcome %q (%s), want %d with %q", r.status, r.outcome(), r.body, status, outcome)
	}
}

// get takes headers as "name: value".
func (p *proxy) get(url string, headers ...string) reply {
	return send(p.client, "GET", url, nil, headers...)
}

func (p *proxy) post(url, body string, headers ...string) reply {
	return send(p.client, "POST", url, strings.NewReader(body), headers...)
}

func send(client *http.Client, method, url string, body io.Reader, headers ...string) reply {
	request := must(http.NewRequest(method, url, body))
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		if request.Header.Add(name, value); strings.EqualFold(name, "host") {
			request.Host = value
		}
	}
	start := time.Now()
	response, err := client.Do(request)
	if err != nil {
		return reply{body: err.Error(), elapsed: time.Since(start)}
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return reply{response.StatusCode, response.Header, string(text), time.Since(start)}
}

// atOnce makes n calls at the same time, and counts their statuses.
func atOnce(n int, call func(i int) reply) map[int]int {
	return inLanes(n, n, call)
}

// inLanes makes n calls, some at a time, and counts their statuses.
func inLanes(lanes, n int, call func(i int) reply) map[int]int {
	var (
		mu       sync.Mutex
		group    sync.WaitGroup
		statuses = map[int]int{}
	)
	for lane := range lanes {
		group.Go(func() {
			for i := lane; i < n; i += lanes {
				status := call(i).status
				mu.Lock()
				statuses[status]++
				mu.Unlock()
			}
		})
	}
	group.Wait()
	return statuses
}

func wantEqual[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if !cmp.Equal(got, want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
