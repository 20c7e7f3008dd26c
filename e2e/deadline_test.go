package e2e

import (
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/retrymesh/retrymesh/internal/telemetry"
)

// onEachKindOfHop runs a test where the deadline is kept by routes alone, by one script, and by both.
func onEachKindOfHop(t *testing.T, dependency string, test func(*testing.T, *proxy, *backend)) {
	t.Parallel()
	for name, settings := range map[string]string{"plain": "", "owner": "retry {}", "breaker": "circuit_breaker { open_after = 1000 }"} {
		t.Run(name, func(t *testing.T) {
			onEachEnvoy(t, func(t *testing.T, m *mesh) {
				api := m.backend("api", answer(200))
				test(t, m.webCalling(dependency+"\n"+settings, ""), api)
			})
		})
	}
}

func TestCallerCanOnlyShortenTheTimeout(t *testing.T) {
	onEachKindOfHop(t, `timeout = "8s"`, func(t *testing.T, web *proxy, api *backend) {
		for headers, told := range map[string]int{
			"other: 1":                8000,
			"retrymesh-timeout: 7999": 7999,
			"retrymesh-timeout: 4000": 4000,
			"retrymesh-timeout: 3999": 3999,
			"retrymesh-timeout: 8001": 8000,
			"grpc-timeout: 5S":        5000,
			"grpc-timeout: 2500000u":  2500,
			"grpc-timeout: 1M":        8000,

			"retrymesh-timeout: 6000|grpc-timeout: 5S": 5000,
			"retrymesh-timeout: 4500|grpc-timeout: 5S": 4500,

			// Of a repeated header, the first counts.
			"retrymesh-timeout: 5000|retrymesh-timeout: 6000":  5000,
			"retrymesh-timeout: 99999|retrymesh-timeout: 6000": 8000,

			// Malformed, and so ignored.
			"retrymesh-timeout: ":                            8000,
			"retrymesh-timeout: -5":                          8000,
			"retrymesh-timeout: -0":                          8000,
			"retrymesh-timeout: +5000":                       8000,
			"retrymesh-timeout: 5000.5":                      8000,
			"retrymesh-timeout: 5e3":                         8000,
			"retrymesh-timeout: 0x10":                        8000,
			"retrymesh-timeout: nan":                         8000,
			"retrymesh-timeout: %s%n":                        8000,
			"retrymesh-timeout: " + strings.Repeat("9", 400): 8000,
			"grpc-timeout: 5":                                8000,
			"grpc-timeout: -5S":                              8000,
			"grpc-timeout: 999999999n":                       8000,
			"grpc-timeout: 1S|grpc-timeout: 2S":              8000,
			"grpc-timeout: x|retrymesh-timeout: inf":         8000,
		} {
			web.get("http://api/", strings.Split(headers, "|")...).want(t, 200, "")
			t.Logf("with %.60s", headers)
			hit := api.wantHits(t, 1)[0]
			wantTold(t, hit, told, told)
			wantEqual(t, "Envoy's timer", hit.Header.Get("x-envoy-expected-rq-timeout-ms"), strconv.Itoa(told))
		}
	})
}

func TestShortenedTimeoutIsEnforced(t *testing.T) {
	onEachKindOfHop(t, `timeout = "1s"`+"\n"+`min_attempt = "50ms"`, func(t *testing.T, web *proxy, api *backend) {
		api.become(hang)
		for _, asked := range []string{"600", "200"} {
			web.get("http://api/", "retrymesh-timeout: "+asked).want(t, 504, "deadline")
			// Envoy reports the timer that it set, which spares the test a stopwatch.
			wantEqual(t, "Envoy's timer", api.wantHits(t, 1)[0].Header.Get("x-envoy-expected-rq-timeout-ms"), asked)
		}
		for _, header := range []string{"retrymesh-timeout: 49", "retrymesh-timeout: 0", "grpc-timeout: 1n"} {
			web.get("http://api/", header).want(t, 504, "deadline")
		}
		api.wantHits(t, 0)
		web.wantCounts("api", telemetry.Counts{FirstAttempts: 2, Timeouts: 5, StoppedCalls: map[string]int{"deadline": 5}})
	})
}

func TestEachAttemptIsToldWhatIsLeft(t *testing.T) {
	onEachEnvoy(t, func(t *testing.T, m *mesh) {
		api := m.backend("api", hang)
		web := m.webCalling("timeout = \"1800ms\"\nretry { per_try_timeout = \"1s\" }", "")
		web.get("http://api/").want(t, 504, "deadline")
		hits := api.wantHits(t, 2)
		wantTold(t, hits[0], 1000, 1000)
		wantTold(t, hits[1], 10, 805)
	})
}

func TestNoRetryStartsWithLessThanMinAttempt(t *testing.T) {
	onEachEnvoy(t, func(t *testing.T, m *mesh) {
		api := m.backend("api", hang)
		web := m.webCalling("timeout = \"10s\"\nmin_attempt = \"1s\"\nretry { per_try_timeout = \"1s\" }", "")
		web.get("http://api/", "retrymesh-timeout: 1900").want(t, 504, "deadline")
		api.wantHits(t, 1)

		// The callee's own response is passed on, and not lost to a retry that cannot start.
		api.become(answer(503))
		tooLate := web.get("http://api/", "retrymesh-timeout: 1010")
		tooLate.want(t, 503, "deadline")
		wantEqual(t, "body", tooLate.body, "from the backend")
		api.wantHits(t, 1)
		web.wantCounts("api", telemetry.Counts{
			FirstAttempts: 2, Timeouts: 1, RefusedRetries: map[string]int{"deadline": 2}, StoppedCalls: map[string]int{"deadline": 2},
		})
	})
}

func TestClockStartsWhenTheRequestIsWhole(t *testing.T) {
	onEachEnvoy(t, func(t *testing.T, m *mesh) {
		api := m.backend("api", failFirst(1, answer(503)))
		web := m.webCalling("timeout = \"1s\"\nretry {}", "")
		body, upload := io.Pipe()
		result := make(chan reply)
		go func() { result <- send(web.client, "PUT", "http://api/", body) }()
		must(io.WriteString(upload, "first"))
		eventually(t, "the start of the body to be passed on", func() bool { return api.hits() == 1 })
		time.Sleep(1200 * time.Millisecond) // the upload outlasts the timeout
		upload.Close()
		(<-result).want(t, 200, "")
		api.wantHits(t, 2)
	})
}

func TestRetryAfter(t *testing.T) {
	inSeconds := func(seconds int, layout string) func() string {
		return func() string { return time.Now().UTC().Add(time.Duration(seconds) * time.Second).Format(layout) }
	}
	fixed := func(value string) func() string { return func() string { return value } }
	const rfc850, never = "Monday, 02-Jan-06 15:04:05 GMT", -1
	onEachEnvoy(t, func(t *testing.T, m *mesh) {
		api := m.backend("api", nil)
		web := m.webCalling("timeout = \"6s\"\nretry { attempts = 2 }"+noBudget, "")
		cases := []struct {
			header string
			value  func() string
			wait   time.Duration
		}{
			{"Retry-After", fixed("1"), time.Second},
			{"Retry-After", inSeconds(2, http.TimeFormat), time.Second},
			{"grpc-retry-pushback-ms", fixed("300"), time.Second},
			{"Retry-After", fixed("30"), never},
			{"Retry-After", fixed("4"), never}, // Envoy may wait half as long again
			{"Retry-After", fixed("1, 30"), never},
			{"Retry-After", fixed(strings.Repeat("9", 400)), never},
			{"Retry-After", inSeconds(30, http.TimeFormat), never},
			{"Retry-After", inSeconds(30, rfc850), never},
			{"Retry-After", inSeconds(30, time.ANSIC), never},
			{"grpc-retry-pushback-ms", fixed("-1"), never},
			{"Retry-After", inSeconds(-30, http.TimeFormat), 0},
			{"Retry-After", fixed("0"), 0},
			{"Retry-After", fixed("-1"), 0},
			{"Retry-After", fixed("soon"), 0},
			{"Retry-After", fixed("Fri, 99 Xyz 2026 99:99:99 GMT"), 0},
		}
		api.become(failFirst(1, func(w http.ResponseWriter, r *http.Request) {
			c := cases[len(r.URL.Path)-1]
			answer(503, c.header, c.value())(w, r)
		}))
		replies := make([]reply, len(cases))
		atOnce(len(cases), func(i int) reply {
			replies[i] = web.get("http://api/" + strings.Repeat("x", i))
			return replies[i]
		})
		arrivals := map[int][]time.Time{}
		for _, hit := range api.take() {
			arrivals[len(hit.URL.Path)-1] = append(arrivals[len(hit.URL.Path)-1], hit.at)
		}
		for i, c := range cases {
			t.Logf("with %s: %.40s", c.header, c.value())
			if c.wait == never {
				replies[i].want(t, 503, "deadline")
				wantEqual(t, "hits", len(arrivals[i]), 1)
				wantEqual(t, "the callee's header is passed on", replies[i].header.Get(c.header) != "", true)
			} else if replies[i].want(t, 200, ""); len(arrivals[i]) == 2 {
				wantAtLeast(t, arrivals[i][1].Sub(arrivals[i][0]), c.wait)
			}
		}
	})
}
