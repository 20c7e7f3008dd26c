package e2e

import (
	"net/http"
	"strconv"
	"testing"
	"time"

	"github.com/retrymesh/retrymesh/internal/telemetry"
)

func TestBreakerOpensOnConsecutiveFinalFailures(t *testing.T) {
	onEachEnvoy(t, func(t *testing.T, m *mesh) {
		api := m.backend("api", nil)
		web := m.webCalling("retry {}\ncircuit_breaker {\nopen_after = 3\nopen_for = \"1h\"\n}"+noBudget, "")
		// New connections, so that the calls are spread over the workers.
		call := func(handler http.HandlerFunc) reply {
			api.become(handler)
			return web.get("http://api/", "Connection: close")
		}
		call(answer(503))
		call(answer(500))
		call(failFirst(2, answer(503))).want(t, 200, "") // two failed attempts, but a served call
		call(answer(503))
		call(answer(503))
		call(answer(404)).want(t, 404, "")
		call(answer(500))
		call(reset)
		call(answer(503)).want(t, 503, "attempts")
		api.take()

		for range 20 {
			call(answer(200)).want(t, 503, "breaker")
		}
		api.wantHits(t, 0)
		web.wantCounts("api", telemetry.Counts{
			FirstAttempts: 9, Retries: 12, RescuedCalls: 1, StoppedCalls: map[string]int{"attempts": 5, "breaker": 20},
		})
	})
}

func TestBreakerLetsOneProbeThrough(t *testing.T) {
	onEachEnvoy(t, func(t *testing.T, m *mesh) {
		const openFor = 2 * time.Second
		api := m.backend("api", answer(503))
		web := m.webCalling("retry {}\ncircuit_breaker {\nopen_after = 1\nopen_for = \"2s\"\n}"+noBudget, "")
		web.get("http://api/")
		last := api.wantHits(t, 3)[2].at

		// Calls pour in from several connections, and the probe fails.
		eventually(t, "a probe", func() bool {
			atOnce(20, func(int) reply { return web.get("http://api/") })
			return api.hits() > 0
		})
		probe := api.wantHits(t, 1)[0].at // which is not retried
		wantAtLeast(t, probe.Sub(last), openFor)

		// An impatient caller's probe shows nothing, so the next call is a probe too.
		api.become(hang)
		eventually(t, "a second probe", func() bool { return web.get("http://api/", "retrymesh-timeout: 300").outcome() == "deadline" })
		wantAtLeast(t, api.wantHits(t, 1)[0].at.Sub(probe), openFor)

		api.become(answer(200))
		web.get("http://api/").want(t, 200, "")
		wantEqual(t, "statuses once closed", atOnce(20, func(int) reply { return web.get("http://api/") }), map[int]int{200: 20})
	})
}

func TestImpatientCallerHarmsNobodyElse(t *testing.T) {
	// giveUp is a service that honours its deadline, and reports that in its own way.
	giveUp := func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(time.Duration(must(strconv.Atoi(r.Header.Get("retrymesh-timeout")))-8) * time.Millisecond)
		w.WriteHeader(http.StatusInternalServerError)
	}
	for _, count := range []string{"all", "local"} {
		t.Run(count, func(t *testing.T) {
			onEachEnvoy(t, func(t *testing.T, m *mesh) {
				api := m.backend("api", nil)
				web := m.webCalling(`
					timeout = "1s"
					circuit_breaker { open_after = 3 }
					outlier_detection {
						consecutive_failures = 3
						max_ejected_percent  = 100
						count                = "`+count+`"
					}`, "")
				for _, slow := range []http.HandlerFunc{hang, answer(504), giveUp, answer(503, "retrymesh-outcome", "capacity")} {
					api.become(slow)
					atOnce(5, func(int) reply { return web.get("http://api/", "retrymesh-timeout: 100") })
					api.become(answer(200))
					web.get("http://api/").want(t, 200, "")
				}
				wantEqual(t, "ejections", web.stat("ejections_enforced_total"), 0)

				// Half the policy's time is a fair chance, and a timeout then is a failure.
				api.become(hang)
				atOnce(3, func(int) reply { return web.get("http://api/", "retrymesh-timeout: 500") })
				web.get("http://api/").want(t, 503, "breaker")
				eventually(t, "an ejection", func() bool { return web.stat("ejections_enforced_total") == 1 })
			})
		})
	}
}
