package e2e

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/retrymesh/retrymesh/internal/telemetry"
)

const noBudget = "\nretry_budget { enabled = false }\n"

func TestOwnerRetriesAndCountsIt(t *testing.T) {
	onEachEnvoy(t, func(t *testing.T, m *mesh) {
		api := m.backend("api", failFirst(2, answer(503)))
		web := m.webCalling("retry {}", "")

		rescued := web.get("http://api/")
		rescued.want(t, 200, "")
		hits := api.wantHits(t, 3)
		if id := hits[0].Header.Get("x-request-id"); id == "" || hits[2].Header.Get("x-request-id") != id {
			t.Errorf("the request id %q was not kept across attempts", id)
		}

		api.become(answer(503))
		failed := web.get("http://api/")
		failed.want(t, 503, "attempts")
		wantEqual(t, "body", failed.body, "from the backend")
		api.wantHits(t, 3)

		api.become(answer(500)) // not in on
		web.get("http://api/").want(t, 500, "")
		api.wantHits(t, 1)

		api.become(reset)
		web.get("http://api/").want(t, 503, "attempts")
		api.wantHits(t, 3)

		web.wantCounts("api", telemetry.Counts{FirstAttempts: 4, Retries: 6, RescuedCalls: 1, StoppedCalls: map[string]int{"attempts": 2}})
	})
}

func TestOnlySafeRequestsAreRetried(t *testing.T) {
	onEachEnvoy(t, func(t *testing.T, m *mesh) {
		api := m.backend("api", nil)
		web := m.webCalling(`retry {
			backoff { base = "1ms" }
		}`+noBudget, `
			route "book" {
				match           = "POST /bookings"
				idempotency_key = "Idempotency-Key"
			}
			route "search" {
				match      = "POST /search"
				idempotent = true
			}
			route "next" {
				match      = "GET /queue/{name}/next"
				idempotent = false
			}
			route "files" { match = "/files/" }`)

		for _, failure := range []http.HandlerFunc{answer(503), reset} {
			api.become(failure)
			inLanes(10, 100, func(int) reply { return web.post("http://api/pay", "ten pounds") })
			api.wantHits(t, 100)

			for _, c := range []struct {
				method, path, header string
				hits                 int
			}{
				{"POST", "/bookings", "Other: 1", 1},
				{"POST", "/bookings", "Idempotency-Key: ", 1},
				{"POST", "/bookings?x=1", "Idempotency-Key: 1", 3},
				{"POST", "/pay", "Idempotency-Key: 1", 1},
				{"POST", "/search", "Other: 1", 3},
				{"GET", "/queue/a|b/next?x=/", "Other: 1", 1},
				{"HEAD", "/queue/a/next", "Other: 1", 1},
				{"GET", "/queue/a/next/more", "Other: 1", 3},
				{"PUT", "/files/a", "Other: 1", 3},
				{"PATCH", "/files/a", "Other: 1", 1},
				{"DELETE", "/anything", "Other: 1", 3},
			} {
				send(web.client, c.method, "http://api"+c.path, strings.NewReader("body"), c.header)
				wantEqual(t, fmt.Sprintf("hits for %v", c), len(api.take()), c.hits)
			}
		}
	})
}

func TestOneAttemptMeansNoRetry(t *testing.T) {
	t.Parallel()
	m := newMesh(t)
	api := m.backend("api", answer(500))
	web := m.webCalling("retry {\nattempts = 1\non = [500]\n}", "")
	wantEqual(t, "statuses", atOnce(50, func(int) reply { return web.get("http://api/") }), map[int]int{500: 50})
	api.wantHits(t, 50)
}

func TestOnSaysWhatIsRetried(t *testing.T) {
	onEachEnvoy(t, func(t *testing.T, m *mesh) {
		api := m.backend("api", nil)
		web := m.webCalling(`
			route "listed" {
				retry { on = [429] }
			}
			route "any" {
				retry { on = ["5xx"] }
			}`+noBudget, `
			route "listed" { match = "/listed" }
			route "any" { match = "/any" }`)
		for i, c := range []struct {
			path    string
			failure http.HandlerFunc
			hits    int
		}{
			{"/listed", answer(429), 3},
			{"/listed", answer(503), 1},
			{"/listed", reset, 1},
			{"/listed", answer(404, "retrymesh-retry", "1"), 1}, // a callee cannot ask for itself
			{"/any", answer(507), 3},
			{"/any", reset, 3},
			{"/any", answer(429), 1},
			{"/other", answer(503), 1},
		} {
			api.become(c.failure)
			web.get("http://api" + c.path)
			wantEqual(t, fmt.Sprint("hits in case ", i), len(api.take()), c.hits)
		}
	})
}

func TestOnlyTheCallerThatAsksRetries(t *testing.T) {
	t.Parallel()
	m := newMesh(t)
	api := m.backend("api", answer(503))
	m.serve(webAndAPI("retry {}"+noBudget, "") + `
		service "cron" {
			proxy { listen = "@cron" }
			dependency "api" {}
		}`)
	for service, hits := range map[string]int{"web": 30, "cron": 10} {
		caller := m.proxy(service)
		atOnce(10, func(int) reply { return caller.get("http://api/") })
		api.wantHits(t, hits)
	}
}

func TestHeadersCannotSwitchRetriesOn(t *testing.T) {
	onEachEnvoy(t, func(t *testing.T, m *mesh) {
		api := m.backend("api", nil)
		web := m.webCalling(`timeout = "500ms"`, "")
		demands := []string{
			"x-envoy-retry-on: 5xx,reset", "x-envoy-max-retries: 5", "x-envoy-retriable-status-codes: 503",
			"x-envoy-hedge-on-per-try-timeout: true", "x-envoy-upstream-rq-per-try-timeout-ms: 50",
			"x-envoy-upstream-rq-timeout-ms: 0", "x-envoy-internal: true",
		}
		for _, origin := range []string{"other: 1", "x-forwarded-for: 127.0.0.1", "x-forwarded-for: 10.0.0.1", "grpc-timeout: 1H"} {
			api.become(answer(503))
			web.get("http://api/", append(demands, origin)...).want(t, 503, "")
			api.wantHits(t, 1)

			api.become(hang)
			timedOut := web.get("http://api/", append(demands, origin)...)
			timedOut.want(t, 504, "deadline")
			wantAtLeast(t, timedOut.elapsed, 500*time.Millisecond)
			api.wantHits(t, 1)
		}
	})
}

func TestRetryGoesToAnotherHost(t *testing.T) {
	onEachEnvoy(t, func(t *testing.T, m *mesh) {
		stuck, healthy := m.backend("stuck", hang), m.backend("healthy", answer(200))
		// Two attempts and no ejection, so only the choice of host can save a call.
		web := m.webCalling(`
			timeout = "5s"
			retry {
				attempts        = 2
				per_try_timeout = "1s"
			}
			outlier_detection { enabled = false }`+noBudget, `endpoints = ["@stuck", "@healthy"]`)
		wantEqual(t, "statuses", atOnce(40, func(int) reply { return web.get("http://api/") }), map[int]int{200: 40})
		healthy.wantHits(t, 40)
		if stuck.hits() == 0 {
			t.Error("no call tried the host that hangs")
		}
	})
}

func TestLargeRequestGetsOneAttempt(t *testing.T) {
	onEachEnvoy(t, func(t *testing.T, m *mesh) {
		const limit = 2 << 20 // above Envoy's own buffer
		api := m.backend("api", answer(503))
		web := m.webCalling(fmt.Sprintf("retry { max_body_bytes = %d }", limit), "")
		sized := func(n int) io.Reader { return strings.NewReader(strings.Repeat("x", n)) }
		chunked := func(n int) io.Reader { return io.MultiReader(sized(n)) }
		for _, body := range []func(int) io.Reader{sized, chunked} {
			send(web.client, "PUT", "http://api/", body(limit)).want(t, 503, "attempts")
			api.wantHits(t, 3)
			send(web.client, "PUT", "http://api/", body(limit+1)).want(t, 503, "attempts")
			api.wantHits(t, 1)
		}
		web.wantCounts("api", telemetry.Counts{
			FirstAttempts: 4, Retries: 4, OversizeRequests: 2,
			RefusedRetries: map[string]int{"body": 2}, StoppedCalls: map[string]int{"attempts": 4},
		})
	})
}

func TestConnectAttemptsRedialWithoutSpendingTheBudget(t *testing.T) {
	onEachEnvoy(t, func(t *testing.T, m *mesh) {
		alive := m.backend("alive", answer(503))
		web := m.webCalling(`
			connect_attempts = 2
			retry_budget {
				burst   = 1
				initial = 0
			}
			outlier_detection { enabled = false }`, `endpoints = ["@dead", "@alive"]`)
		for _, header := range []string{"other: 1", "retrymesh-timeout: 5000"} { // without the scripts, and with them
			atOnce(50, func(int) reply { return web.post("http://api/pay", "ten pounds", header) })
			for _, hit := range alive.wantHits(t, 50) {
				wantTold(t, hit, 1, 15000)
			}
		}
		if web.stat("cluster.api.upstream_cx_connect_fail") == 0 {
			t.Error("no call tried the dead host")
		}
		web.wantCounts("api", telemetry.Counts{FirstAttempts: 100})
	})
}

// wantAtLeast allows for Envoy's timers, which start from the kernel's coarse clock and so can fire a tick or two early.
// No test puts an upper bound on time but patience.
func wantAtLeast(t testing.TB, got, least time.Duration) {
	t.Helper()
	if got < least-20*time.Millisecond {
		t.Errorf("it took %s, want at least %s", got, least)
	}
}

// wantTold checks the milliseconds that an attempt was told it had.
func wantTold(t testing.TB, h hit, least, most int) {
	t.Helper()
	var told int
	text := strings.Join(h.Header.Values("retrymesh-timeout"), ",")
	if _, err := fmt.Sscan(text, &told); err != nil || fmt.Sprint(told) != text || told < least || told > most {
		t.Errorf("retrymesh-timeout is %q, want %d to %d", text, least, most)
	}
}
