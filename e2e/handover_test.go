package e2e

import (
	"flag"
	"fmt"
	"net/http"
	"net/http/httputil"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

var moves = flag.Int("moves", 20, "how many times ownership moves in TestOwnershipMovesWithoutEverHavingTwoOwners")

// chain is a -> b -> c -> d, where every hop asks for three attempts.
func chain(retryOwner, timeout string) string {
	policy := fmt.Sprintf(`
		mesh { retry_owner = %q }
		defaults {
			timeout = %q
			retry {
				backoff { base = "1ms" }
			}
			retry_budget { enabled = false }
			outlier_detection { enabled = false }
		}
		service "d" { endpoints = ["@d-app"] }`, retryOwner, timeout)
	for _, hop := range [][2]string{{"a", "b"}, {"b", "c"}, {"c", "d"}} {
		policy += fmt.Sprintf(`
			service %[1]q {
				endpoints = ["@%[1]s-app"]
				proxy { listen = "@%[1]s" }
				dependency %[2]q {}
			}`, hop[0], hop[1])
	}
	return policy
}

// forward is a service that passes each request on, with its headers, and gives up when its caller does.
func forward(through *proxy, callee string) http.HandlerFunc {
	return (&httputil.ReverseProxy{
		Transport: through.client.Transport,
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.Scheme, r.Out.URL.Host, r.Out.Host = "http", callee, callee
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusServiceUnavailable) },
	}).ServeHTTP
}

// startChain returns the top of the chain, and the services that the outermost and the nearest hop call.
func (m *mesh) startChain(last http.HandlerFunc) (a *proxy, b, d *backend) {
	b, d = m.backend("b-app", forward(m.proxy("b"), "c")), m.backend("d-app", last)
	m.backend("c-app", forward(m.proxy("c"), "d"))
	return m.proxy("a"), b, d
}

func isRetry(h hit) bool { return h.Header.Get("x-envoy-attempt-count") != "1" }

func TestOwnershipMovesWithoutEverHavingTwoOwners(t *testing.T) {
	t.Parallel()
	m := newMesh(t)
	m.serve(chain("nearest", "700ms"))
	// Slow failures keep retries in flight across each move.
	a, b, d := m.startChain(func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(170 * time.Millisecond)
		w.WriteHeader(http.StatusServiceUnavailable)
	})
	load := steadily(t, 30, func(id string) {
		time.Sleep(time.Duration(len(id)+int(id[0])%10) * 7 * time.Millisecond) // so that the lanes drift apart
		a.get("http://b/", "x-request-id: "+id)
	})

	for move := range *moves {
		owner, callee := "outermost", b
		if move%2 == 1 {
			owner, callee = "nearest", d
		}
		m.write(chain(owner, "700ms"))
		eventually(t, "the handover", func() bool { return m.server.logged("a new owner starts to retry") == move+1 })
		before := callee.hits()
		eventually(t, "the new owner to retry", func() bool { return slices.ContainsFunc(callee.seen()[before:], isRetry) })
	}
	load.stop()

	hits, requests := map[string]int{}, map[int]int{}
	for _, h := range d.take() {
		hits[h.Header.Get("x-request-id")]++
	}
	for id, n := range hits {
		if requests[n]++; n > 3 {
			t.Errorf("request %s reached the failing service %d times", id, n)
		}
	}
	t.Log("requests by their hits:", requests)
	if requests[3] == 0 {
		t.Error("no request had all its attempts")
	}
}

func TestHandoverUnderTheDefaultTimeout(t *testing.T) {
	t.Parallel()
	m := newMesh(t)
	m.serve(chain("nearest", "15s"))
	a, b, d := m.startChain(answer(503))
	awaitHits := func(what string, atB, atD int) {
		edited := time.Now()
		eventually(t, what, func() bool {
			a.get("http://b/")
			gotB, gotD := len(b.take()), len(d.take())
			if gotD > 3 {
				t.Fatalf("one request reached the failing service %d times", gotD)
			}
			return gotB == atB && gotD == atD
		})
		t.Log(what, "after", time.Since(edited))
	}
	awaitHits("c retries", 1, 3)

	m.write(chain("outermost", "15s"))
	awaitHits("a takes over", 3, 3)
	m.write(chain("nearest", "15s"))
	awaitHits("a stops", 1, 1)
	awaitLog(t, &m.server.log, `msg="a new owner waits to retry" hop="c -> d"`)
	m.wantStatus(1, "c -> d", "calls in flight on a -> b to end")
	m.write(chain("outermost", "15s")) // c never started, so a has nobody to wait for
	awaitHits("a resumes", 3, 3)
	wantEqual(t, "handovers", m.server.logged("a new owner starts to retry"), 1)
}

func TestSuspensionStopsRetriesAndMovesNoOwnership(t *testing.T) {
	t.Parallel()
	m := newMesh(t)
	file := filepath.Join(t.TempDir(), "suspend")
	m.write(chain("nearest", "5s"))
	m.start("--suspend-file", file)
	a, _, d := m.startChain(answer(503))
	a.awaitAttempts("http://b/", d, 3)

	m.write("service {")
	awaitLog(t, &m.server.log, "the policy is invalid")
	for _, list := range []string{"# incident\nd\n", "*"} {
		replace(t, file, list)
		written := time.Now()
		a.awaitAttempts("http://b/", d, 1)
		t.Log("stopped after", time.Since(written))
		inLanes(5, 20, func(int) reply { return a.get("http://b/") })
		d.wantHits(t, 20)
		if err := os.Remove(file); err != nil {
			t.Fatal(err)
		}
		a.awaitAttempts("http://b/", d, 3)
	}

	replace(t, file, "b\n") // which nobody retries
	awaitLog(t, &m.server.log, "to=[b]")
	a.get("http://b/")
	d.wantHits(t, 3)
}

func TestRejectingProxyStillGivesUpRetries(t *testing.T) {
	t.Parallel()
	m := newMesh(t)
	file := filepath.Join(t.TempDir(), "suspend")
	m.write(chain("outermost", "1s"))
	m.start("--suspend-file", file)
	a, b, d := m.startChain(answer(503))
	a.mayReject = true
	m.wantStatus(0, "3 proxies in sync")
	onTakenPort := func(policy string) string { return strings.Replace(policy, `"@a"`, `"@http"`, 1) }
	m.write(onTakenPort(chain("outermost", "1s")))
	awaitLog(t, &m.server.log, "proxy rejected its config")

	replace(t, file, "b")
	a.awaitAttempts("http://b/", b, 1)
	replace(t, file, "")
	a.awaitAttempts("http://b/", b, 3)

	m.write(onTakenPort(chain("nearest", "1s")))
	awaitLog(t, &m.server.log, "a new owner starts to retry")
	a.awaitAttempts("http://b/", b, 1)
	a.awaitAttempts("http://b/", d, 3)
	wantEqual(t, "proxies given up on", m.server.logged("goes on without them"), 0)
	wantEqual(t, "rejections", a.stat(".update_rejected"), 1)
}
