package e2e

import (
	"strings"
	"testing"
	"time"
)

// Envoy's statistics are named with dots, so a callee with one is the hard case.
const webToDotted = `{callee="a.pi",caller="web"}`

func callingDotted(dependency, api string) string {
	return strings.ReplaceAll(webAndAPI(dependency, api), `"api"`, `"a.pi"`)
}

func TestMetricsAgreeWithWhatTheCalleeSaw(t *testing.T) {
	onEachEnvoy(t, func(t *testing.T, m *mesh) {
		api := m.backend("api", failFirst(1, answer(503)))
		m.serve(callingDotted("retry {}\nretry_budget { percent = 1 }\noutlier_detection { enabled = false }", ""))
		web := m.reporting("web")

		for range 12 { // the budget pays for ten
			web.get("http://a.pi/")
		}
		web.get("http://nowhere/")
		api.wantHits(t, 22)
		counted := series{
			"first_attempts_total" + webToDotted:                                12,
			"retries_total" + webToDotted:                                       10,
			"rescued_calls_total" + webToDotted:                                 10,
			"server_errors_total" + webToDotted:                                 2,
			"call_duration_seconds_count" + webToDotted:                         12,
			`refused_retries_total{callee="a.pi",caller="web",reason="budget"}`: 2,
			`undeclared_calls_total{callee="_undeclared",caller="web"}`:         1,
		}
		m.wantSeries(counted)
		m.wantSeries(series{`proxies_connected{caller="web"}`: 1, `proxies_stale{caller="web"}`: 0, `reloads_total{result="taken"}`: 1})

		web.Stop()
		m.wantSeries(series{"hosts" + webToDotted: 0})
		m.wantSeries(counted)

		api.become(answer(200))
		m.reporting("web").get("http://a.pi/").want(t, 200, "")
		m.wantSeries(series{"first_attempts_total" + webToDotted: 13, "retries_total" + webToDotted: 10, "hosts" + webToDotted: 1})
	})
}

func TestMetricsShowQueuesAndLatency(t *testing.T) {
	onEachEnvoy(t, func(t *testing.T, m *mesh) {
		release := make(chan struct{})
		m.backend("api", until(release, answer(200)))
		m.serve(callingDotted("circuit_breaker { max_connections = 2 }", ""))
		web := m.reporting("web")

		statuses := make(chan map[int]int, 1)
		go func() { statuses <- atOnce(12, func(int) reply { return web.get("http://a.pi/") }) }()
		eventually(t, "the calls to queue", func() bool { // each worker may make a connection beyond the limit
			now := m.scrape()
			waiting := now["calls_waiting"+webToDotted]
			return waiting >= 6 && now["calls_in_flight"+webToDotted] == 12-waiting && waiting <= 10
		})
		time.Sleep(120 * time.Millisecond)
		close(release)
		wantEqual(t, "statuses", <-statuses, map[int]int{200: 12})
		m.wantSeries(series{
			"calls_in_flight" + webToDotted: 0, "calls_waiting" + webToDotted: 0,
			`call_duration_seconds_bucket{callee="a.pi",caller="web",le="0.1"}`: 0,
			`call_duration_seconds_bucket{callee="a.pi",caller="web",le="60"}`:  12,
		})
	})
}

func TestMetricsShowEjectionAndTheBreaker(t *testing.T) {
	onEachEnvoy(t, func(t *testing.T, m *mesh) {
		one, two := m.backend("one", answer(500)), m.backend("two", answer(500))
		m.serve(callingDotted(`circuit_breaker { open_after = 12 }`, `endpoints = ["@one", "@two"]`))
		web := m.reporting("web")
		for range 15 {
			web.get("http://a.pi/")
		}
		wantEqual(t, "calls sent", one.hits()+two.hits(), 12)
		m.wantSeries(series{
			"open_breakers" + webToDotted: 1, "hosts" + webToDotted: 2, "healthy_hosts" + webToDotted: 1, "ejected_hosts" + webToDotted: 1,
			`stopped_calls_total{callee="a.pi",caller="web",outcome="breaker"}`: 3,
		})
	})
}

func TestAnOldEnvoyReportsItsOwnFigures(t *testing.T) {
	t.Parallel()
	m := newMesh(t)
	m.envoy.Binary = pinnedEnvoy(t, "1.36.4")
	m.backend("api", answer(200))
	m.serve(callingDotted("", ""))
	m.reporting("web").get("http://a.pi/").want(t, 200, "")
	m.wantSeries(series{"call_duration_seconds_count" + webToDotted: 1, `proxies_native_only{caller="web"}`: 1})
	m.wantStatus(0, "1.36.4", "too old for the scripts")
}

// The page relies on this to count no call twice.
func TestTimeoutsAreNotInTheLatencyHistogram(t *testing.T) {
	onEachEnvoy(t, func(t *testing.T, m *mesh) {
		api := m.backend("api", hang)
		m.serve(callingDotted("", ""))
		web := m.reporting("web")
		web.get("http://a.pi/", "retrymesh-timeout: 300").want(t, 504, "deadline")
		api.become(answer(200))
		web.get("http://a.pi/").want(t, 200, "")
		m.wantSeries(series{"first_attempts_total" + webToDotted: 2, "timeouts_total" + webToDotted: 1, "call_duration_seconds_count" + webToDotted: 1})
	})
}

func TestFiguresNeedTheServicesOwnCertificate(t *testing.T) {
	t.Parallel()
	m, ca := newMesh(t), newAuthority(t)
	m.backend("api", answer(200))
	m.write(callingDotted("", ""))
	m.start(tlsFlags(ca.issue("127.0.0.1"), ca)...)
	webAs := func(certified string) *proxy {
		bootstrap := m.bootstrapFrom(append(tlsFlags(ca.issue(certified), ca), "--service", "web", "--xds", "@xds")...)
		bootstrap.StatsFlushInterval = quickFlush
		return m.launch(bootstrap)
	}
	impostor := webAs("a.pi")
	awaitLog(t, &m.server.log, `figures were refused" service=web reason="the certificate names`)
	impostor.Stop()

	webAs("web").ready().get("http://a.pi/").want(t, 200, "")
	m.wantSeries(series{"first_attempts_total" + webToDotted: 1})
}
