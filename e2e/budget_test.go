package e2e

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	metricsv3 "github.com/envoyproxy/go-control-plane/envoy/config/metrics/v3"
	matcherv3 "github.com/envoyproxy/go-control-plane/envoy/type/matcher/v3"
	"google.golang.org/grpc/codes"

	"github.com/retrymesh/retrymesh/internal/telemetry"
)

var everyRate = flag.Bool("every-rate", false, "test the budget at 10 and 100 calls a second, as well as 1,000")

// atRate starts n calls on a schedule, whether or not earlier ones have ended.
func atRate(perSecond, n int, call func()) {
	var group sync.WaitGroup
	start := time.Now()
	for i := range n {
		time.Sleep(time.Until(start.Add(time.Duration(i) * time.Second / time.Duration(perSecond))))
		group.Go(call)
	}
	group.Wait()
}

func TestBudgetIsARatioForEveryKindOfFailure(t *testing.T) {
	calls := map[int]int{1000: 400} // by rate
	if *everyRate {
		calls = map[int]int{10: 60, 100: 300, 1000: 3000}
	}
	const initial = 3
	kinds := map[string]http.HandlerFunc{"status": answer(503), "grpc": grpcAnswer(codes.Unavailable), "reset": reset, "timeout": hang, "connect": nil}
	onEachEnvoy(t, func(t *testing.T, m *mesh) {
		// A callee for each run, so that each has a budget of its own.
		var dependencies, services strings.Builder
		for kind := range kinds {
			for rate := range calls {
				protocol, try := "http", "10s"
				switch kind {
				case "grpc":
					protocol = "grpc"
				case "timeout":
					try = "100ms"
				}
				fmt.Fprintf(&dependencies, "dependency \"%s-%d\" {\nretry { per_try_timeout = %q }\n}\n", kind, rate, try)
				fmt.Fprintf(&services, "service \"%s-%d\" {\nprotocol = %q\nendpoints = [\"@%[1]s-%[2]d\"]\n%[4]s\n}\n", kind, rate, protocol, safeEcho)
			}
		}
		// A large burst keeps Envoy's limit on retries in flight out of the way, so only the ratio is at work.
		m.serve(fmt.Sprintf(`
			defaults {
				retry_budget {
					percent = 10
					burst   = 1000
					initial = %d
				}
			}
			service "web" {
				proxy { listen = "@web" }
				%s
			}
			%s`, initial, &dependencies, &services))
		web := m.proxy("web")

		for kind, failure := range kinds {
			for rate, n := range calls {
				callee := fmt.Sprint(kind, "-", rate)
				call := func() { web.get("http://" + callee + "/") }
				if kind == "grpc" {
					client := m.grpcClient("web", callee)
					call = func() { client.echo(context.Background()) }
				}
				attempts := func() int { return web.stat("cluster." + callee + ".upstream_rq_pending_failure_eject") }
				if failure != nil {
					attempts = m.backend(callee, failure).hits
				}
				atRate(rate, n, call)

				var counts telemetry.Counts
				eventually(t, "the calls to be counted", func() bool {
					counts = must(web.Counts(context.Background()))[callee]
					return counts.FirstAttempts == n
				})
				most := initial + n/10 + m.envoy.Workers - 1
				t.Logf("%s: %d calls, %d attempts, %d retries counted, %d allowed", callee, n, attempts(), counts.Retries, most)
				// On a busy machine an attempt can time out before it is sent, so the proxy's count is the lower bound.
				if attempts() > n+most || counts.Retries > most || counts.Retries < n/10 || kind != "timeout" && attempts() != n+counts.Retries {
					t.Errorf("%s: want %d to %d retries, each of which reaches the callee", callee, n/10, most)
				}
			}
		}
	})
}

func TestBudgetRescuesRandomFailures(t *testing.T) {
	onEachEnvoy(t, func(t *testing.T, m *mesh) {
		var mu sync.Mutex
		dice := rand.New(rand.NewPCG(1, 2))
		api := m.backend("api", func(w http.ResponseWriter, _ *http.Request) {
			mu.Lock()
			defer mu.Unlock()
			if dice.Float64() < 0.02 {
				w.WriteHeader(http.StatusServiceUnavailable)
			}
		})
		web := m.webCalling("retry {}", "")
		served := inLanes(16, 10_000, func(int) reply { return web.get("http://api/") })[200]
		t.Logf("%d of 10,000 calls were served, in %d attempts", served, api.hits())
		if served < 9990 || api.hits() < 10_100 {
			t.Error("want at least 9,990 served, and about 200 retries")
		}
	})
}

func TestBudgetSavesUpToBurst(t *testing.T) {
	onEachEnvoy(t, func(t *testing.T, m *mesh) {
		api := m.backend("api", answer(200))
		web := m.webCalling(`
			retry { attempts = 5 }
			retry_budget {
				percent = 50
				burst   = 3
				initial = 0
			}`, "")
		inLanes(1, 100, func(int) reply { return web.get("http://api/") })
		api.wantHits(t, 100)

		api.become(answer(503))
		refused := web.get("http://api/")
		refused.want(t, 503, "budget")
		wantEqual(t, "body", refused.body, "from the backend")
		api.wantHits(t, 1+3)
		for name := range refused.header {
			if strings.HasPrefix(name, "Retrymesh-") && name != "Retrymesh-Outcome" {
				t.Errorf("the caller was shown %s", name)
			}
		}

		api.become(reset) // earns half a token
		web.get("http://api/").want(t, 503, "budget")
		api.wantHits(t, 1)
		web.wantCounts("api", telemetry.Counts{
			FirstAttempts: 102, Retries: 3, RefusedRetries: map[string]int{"budget": 2}, StoppedCalls: map[string]int{"budget": 2},
		})
	})
}

func TestCallsRefusedByAdmissionEarnNothing(t *testing.T) {
	onEachEnvoy(t, func(t *testing.T, m *mesh) {
		release := make(chan struct{})
		api := m.backend("api", until(release, answer(503)))
		web := m.webCalling("retry {}\nretry_budget { initial = 0 }\ncircuit_breaker { max_requests = 1 }", "")
		held := make(chan reply)
		go func() { held <- web.get("http://api/") }()
		eventually(t, "the slot to be taken", func() bool { return api.hits() == 1 })
		for range 50 {
			web.get("http://api/").want(t, 503, "capacity")
		}
		close(release)
		(<-held).want(t, 503, "budget")
		api.wantHits(t, 1)
	})
}

func TestEditsDoNotRefillTheBudget(t *testing.T) {
	onEachEnvoy(t, func(t *testing.T, m *mesh) {
		api := m.backend("api", answer(503))
		policy := func(burst int, more string) string {
			return webAndAPI(fmt.Sprintf("retry {}\nretry_budget {\npercent = 0\nburst = %d\n}\n%s", burst, more), "")
		}
		m.serve(policy(2, ""))
		web := m.proxy("web")
		web.get("http://api/")
		api.wantHits(t, 3)

		for _, edit := range []struct{ policy, stat string }{
			{policy(2, `timeout = "3s"`), "rds.outbound.config_reload"},
			{policy(2, `connect_timeout = "3s"`), "cluster_manager.cluster_modified"},
			{policy(50, ""), "rds.outbound.config_reload"},
			{strings.Replace(policy(50, ""), `{ listen = "@web" }`, "{\nlisten = \"@web\"\naccess_log = \"all\"\n}", 1), "listener_manager.listener_modified"},
		} {
			before := web.stat(edit.stat)
			m.write(edit.policy)
			eventually(t, edit.stat, func() bool {
				return web.stat(edit.stat) > before && web.stat("total_listeners_warming")+web.stat("warming_clusters") == 0
			})
			web.client.CloseIdleConnections()
			web.get("http://api/").want(t, 503, "budget")
			api.wantHits(t, 1)
		}
	})
}

func TestListenersShareOneBudget(t *testing.T) {
	onEachEnvoy(t, func(t *testing.T, m *mesh) {
		api := m.backend("api", answer(503))
		web := m.webCalling("listen = \"@own\"\nretry {}\nretry_budget { burst = 2 }", "")
		send(http.DefaultClient, "GET", m.expand("http://@own/"), nil).want(t, 503, "attempts")
		web.get("http://api/").want(t, 503, "budget")
		api.wantHits(t, 3+1)
	})
}

func TestBudgetRefusesRetriesIfItsCountersAreFilteredOut(t *testing.T) {
	onEachEnvoy(t, func(t *testing.T, m *mesh) {
		api := m.backend("api", nil)
		m.serve(webAndAPI("retry {}", ""))
		for _, excluded := range []string{"budget_", "budget_spent", "budget_opening"} {
			bootstrap := m.bootstrap("web")
			bootstrap.StatsConfig = &metricsv3.StatsConfig{StatsMatcher: &metricsv3.StatsMatcher{
				StatsMatcher: &metricsv3.StatsMatcher_ExclusionList{ExclusionList: &matcherv3.ListStringMatcher{
					Patterns: []*matcherv3.StringMatcher{{MatchPattern: &matcherv3.StringMatcher_Contains{Contains: excluded}}},
				}},
			}}
			web := m.launch(bootstrap).ready()
			for _, failure := range []http.HandlerFunc{answer(503), reset} {
				api.become(failure)
				inLanes(1, 15, func(int) reply { return web.get("http://api/") })
				api.wantHits(t, 15)
			}
			awaitLog(t, &web.Log, "retries to api are refused because the bootstrap's stats_matcher")
			wantEqual(t, "script errors", web.CheckScripts(context.Background()), nil)
			web.Stop()
		}
	})
}

func TestOldEnvoyGetsNativeSettingsOnly(t *testing.T) {
	t.Parallel()
	m := newMesh(t)
	m.envoy.Binary = pinnedEnvoy(t, "1.36.4")
	api := m.backend("api", answer(503))
	web := m.webCalling("timeout = \"1s\"\nretry {}\ncircuit_breaker { open_after = 1 }", "")
	awaitLog(t, &m.server.log, "the retry budget as a ratio")

	web.get("http://api/").want(t, 503, "")
	api.wantHits(t, 3)
	web.post("http://api/", "", "x-envoy-retry-on: 5xx").want(t, 503, "")
	api.wantHits(t, 1)
	api.become(hang)
	web.get("http://api/").want(t, 504, "deadline")
}
