package e2e

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/retrymesh/retrymesh/internal/telemetry"
)

// flood sends 20 calls at once through each proxy. The backend holds those
// that it gets until every call has either reached it or been refused.
func flood(t *testing.T, api *backend, callers ...*proxy) (served int) {
	t.Helper()
	release, total := make(chan struct{}), 20*len(callers)
	api.become(until(release, answer(200)))
	var refused atomic.Int32
	statuses := make(chan map[int]int)
	go func() {
		statuses <- atOnce(total, func(i int) reply {
			got := callers[i%len(callers)].get("http://api/")
			if got.status != http.StatusOK {
				got.want(t, 503, "capacity")
				refused.Add(1)
			}
			return got
		})
	}()
	eventually(t, "each call to be held or refused", func() bool { return api.hits()+int(refused.Load()) == total })
	close(release)
	return (<-statuses)[200]
}

// wantAdmitted allows for workers that check a shared limit at the same moment.
func wantAdmitted(t *testing.T, m *mesh, api *backend, served, limit, proxies int) {
	t.Helper()
	if served != api.peak || served < limit || served > limit+proxies*(m.envoy.Workers-1) {
		t.Errorf("%d calls were served, with %d at once; want %d", served, api.peak, limit)
	}
}

func threeCallers(m *mesh, api string) []*proxy {
	policy := "service \"api\" {\nendpoints = [\"@api\"]\ncallers {\ncircuit_breaker { max_requests = 10 }\n}\n" + api + "\n}\n"
	for i := range 3 {
		policy += fmt.Sprintf("service \"web%d\" {\nproxy { listen = \"@web%[1]d\" }\ndependency \"api\" {}\n}\n", i)
	}
	m.serve(policy)
	return []*proxy{m.proxy("web0"), m.proxy("web1"), m.proxy("web2")}
}

func TestMaxRequestsIsForEachCallerProxy(t *testing.T) {
	onEachEnvoy(t, func(t *testing.T, m *mesh) {
		api := m.backend("api", nil)
		callers := threeCallers(m, "")
		wantAdmitted(t, m, api, flood(t, api, callers...), 30, 3)
	})
}

func TestInboundAdmissionIsForAllCallers(t *testing.T) {
	onEachEnvoy(t, func(t *testing.T, m *mesh) {
		program := m.backend("program", nil)
		callers := threeCallers(m, `proxy {
			listen = "@api-out"
			inbound {
				listen       = "@api"
				forward_to   = "@program"
				max_requests = 10
			}
		}`)
		front := m.proxy("api")
		served := flood(t, program, callers...)
		wantAdmitted(t, m, program, served, 10, 1)
		eventually(t, "the refusals to be counted", func() bool { return front.stat("admission_refusals.callee._inbound") >= 30-served })

		// It adds no retry and no timeout of its own, whatever the caller asks.
		program.take()
		program.become(answer(503))
		send(http.DefaultClient, "GET", m.expand("http://@api/"), nil, "x-envoy-retry-on: 5xx", "x-forwarded-for: 127.0.0.1").want(t, 503, "")
		wantEqual(t, "Envoy's timer", program.wantHits(t, 1)[0].Header.Get("x-envoy-expected-rq-timeout-ms"), "")
	})
}

func TestRefusalsAreCountedAndOpenNoBreaker(t *testing.T) {
	t.Parallel()
	for _, protocol := range []string{"http", "http2"} {
		m := newMesh(t)
		api := m.backend("api", nil)
		web := m.webCalling("retry {}\ncircuit_breaker {\nmax_requests = 4\nopen_after = 2\n}", `protocol = "`+protocol+`"`)
		wantAdmitted(t, m, api, flood(t, api, web), 4, 1)
		web.wantCounts("api", telemetry.Counts{FirstAttempts: 20, AdmissionRefusals: 16, StoppedCalls: map[string]int{"capacity": 16}})
		wantEqual(t, "HTTP version", api.take()[0].ProtoMajor, map[string]int{"http": 1, "http2": 2}[protocol])
	}
}

func TestConnectionAndPendingLimits(t *testing.T) {
	t.Parallel()
	m := newMesh(t)
	release := make(chan struct{})
	api := m.backend("api", until(release, answer(200)))
	web := m.webCalling("circuit_breaker {\nmax_connections = 1\nmax_pending_requests = 1\n}", "")
	results := make(chan reply)
	for _, stat := range []string{"cluster.api.upstream_rq_active", "cluster.api.upstream_rq_pending_active"} {
		go func() { results <- web.get("http://api/") }()
		eventually(t, stat, func() bool { return web.stat(stat) == 1 })
	}
	web.get("http://api/").want(t, 503, "capacity")
	close(release)
	(<-results).want(t, 200, "")
	(<-results).want(t, 200, "")
	wantEqual(t, "requests at once", api.peak, 1)
}
