package status

import (
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"

	"github.com/retrymesh/retrymesh/envoy"
	"github.com/retrymesh/retrymesh/internal/ads"
	"github.com/retrymesh/retrymesh/internal/compile"
	"github.com/retrymesh/retrymesh/internal/control"
	"github.com/retrymesh/retrymesh/internal/discovery"
	"github.com/retrymesh/retrymesh/internal/handover"
	"github.com/retrymesh/retrymesh/internal/meshgen"
	"github.com/retrymesh/retrymesh/internal/telemetry"
)

// world is what a control plane would report.
type world struct {
	control.State
	proxies   []ads.Proxy
	discovery []discovery.State
	traffic   []telemetry.Traffic
}

var chain = meshgen.Files{"chain.hcl": `
	service "web" {
	  dependency "api" {}
	}
	service "api" {
	  endpoints = ["127.0.0.1:1"]
	  dependency "db" {
	    timeout = "850ms"
	    retry {}
	  }
	}
	service "db" { endpoints = ["127.0.0.1:2"] }`}

func newWorld(policy meshgen.Files) *world {
	now := time.Now()
	return &world{
		State: control.State{Plan: compile.Input(policy.Input()).Plan, Version: "v1", LoadedAt: now, Ready: true, Reloads: 1},
		proxies: []ads.Proxy{
			{Service: "api", NodeID: "api-1", Envoy: "1.40.2", State: ads.InSync, Since: now, Accepted: "a1"},
			{Service: "web", NodeID: "web-1", Envoy: "1.40.2", State: ads.InSync, Since: now, Accepted: "w1"},
		},
	}
}

// troubled has something wrong in every part, and so every metric.
func troubled() *world {
	w := newWorld(chain)
	w.Failure = &control.Failure{At: time.Now(), Message: "chain.hcl:3: unknown attribute"}
	w.Suspended = []string{"web"}
	w.Handovers = []handover.Pending{{Hop: "api -> db", WaitingFor: "calls in flight to end", Until: time.Now()}}
	w.proxies[1].State, w.proxies[1].Reason = ads.Rejecting, "cannot bind\n<script>\x1b[2J\xff"
	w.discovery = []discovery.State{{Service: "db", Loaded: true, Endpoints: 2, Error: "no such file"}}
	w.traffic = []telemetry.Traffic{storm("api", "db")}
	return w
}

func storm(caller, callee string) telemetry.Traffic {
	figures := telemetry.Figures{Counts: telemetry.Counts{
		FirstAttempts: 300, Retries: 450, RefusedRetries: map[string]int{"budget": 7}, StoppedCalls: map[string]int{"budget": 7},
		LostContext: map[string]int{"mark_missing": 2},
	}}
	return telemetry.Traffic{Caller: caller, Callee: callee, Total: figures, Recent: figures, Span: 30 * time.Second, Now: telemetry.Gauges{Proxies: 1}}
}

func (w *world) handler() http.Handler {
	return Sources{
		Control:        func() control.State { return w.State },
		Proxies:        func() []ads.Proxy { return w.proxies },
		Totals:         func() ads.Totals { return ads.Totals{} },
		Discovery:      func() []discovery.State { return w.discovery },
		Traffic:        func() []telemetry.Traffic { return w.traffic },
		RefusedFigures: func() uint64 { return 0 },
	}.Handler()
}

func (w *world) ask(t testing.TB, method, path string, status int) string {
	t.Helper()
	reply := httptest.NewRecorder()
	w.handler().ServeHTTP(reply, httptest.NewRequest(method, path, nil))
	if reply.Code != status {
		t.Fatalf("%s %s: got %d, want %d:\n%s", method, path, reply.Code, status, reply.Body)
	}
	return reply.Body.String()
}

func (w *world) fetch(t *testing.T) *Report {
	t.Helper()
	server := httptest.NewServer(w.handler())
	defer server.Close()
	report, err := Fetch(t.Context(), server.Listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	return report
}

// wantInOrder checks that text has each part, one after another.
func wantInOrder(t *testing.T, text string, parts ...string) {
	t.Helper()
	rest, found := text, false
	for _, part := range parts {
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Fatalf("%q is missing or out of place in:\n%.6000s", part, text)
		}
	}
}

func TestThePortIsReadOnlyAndUpBeforeAnyPolicy(t *testing.T) {
	empty := &world{}
	wantInOrder(t, empty.ask(t, "GET", "/readyz", 503), "no policy is loaded")
	newWorld(chain).ask(t, "GET", "/readyz", 200)
	empty.ask(t, "GET", "/page.html", 404)
	for _, path := range []string{"/", "/page.css", "/page.js", "/healthz", "/metrics", "/status.json"} {
		empty.ask(t, "GET", path, 200)
		for _, method := range []string{"POST", "PUT", "PATCH", "DELETE"} {
			empty.ask(t, method, path, 405)
		}
	}
}

func TestDidItLand(t *testing.T) {
	for want, change := range map[string]func(*world){
		"Landed: 2 proxies in sync.":                                                           func(w *world) { w.Suspended = []string{"*"} },
		"Landed: the policy is loaded, but no proxy is connected.":                             func(w *world) { w.proxies = nil },
		"Not landed: no policy is loaded.":                                                     func(w *world) { w.State = control.State{} },
		"Not landed: waiting for 1 of 2 proxies.":                                              func(w *world) { w.proxies[0].State = ads.Behind },
		"Not landed: rejected by 1 of 2 proxies.":                                              func(w *world) { w.proxies[0].State, w.proxies[1].State = ads.Behind, ads.Rejecting },
		"Not landed: the suspend file has a fault.":                                            func(w *world) { w.SuspendError = "no service dbb" },
		"Not landed: retries are still being handed over.":                                     func(w *world) { w.Handovers = troubled().Handovers },
		"Not landed: the server has policy v0, and these files are v1.":                        func(w *world) { w.Version = "v0" },
		"Not landed: the policy files were refused, and the last good policy is being served.": func(w *world) { w.Failure = troubled().Failure },
	} {
		w := newWorld(chain)
		change(w)
		report := w.fetch(t)
		if report.Expect("v1"); report.Answer() != want {
			t.Errorf("got %q, want %q", report.Answer(), want)
		}
	}
}

func TestTextTellsOfEachTrouble(t *testing.T) {
	var text strings.Builder
	if err := Text(&text, troubled().fetch(t)); err != nil {
		t.Fatal(err)
	}
	wantInOrder(t, text.String(), "web-1", "rejecting for", ": cannot bind <script> [2J", "api-1", "in sync",
		"chain.hcl:3: unknown attribute", "Retries are suspended to web.", "db keeps its last endpoints (2): no such file",
		"api -> db waits for calls in flight to end", "Policy v1", "Not landed")
}

func TestMetricsAreWellFormedAndNameNoProxy(t *testing.T) {
	text := troubled().ask(t, "GET", "/metrics", 200)
	if problems, err := promlint.New(strings.NewReader(text)).Lint(); err != nil || len(problems) > 0 {
		t.Errorf("%v %v", err, problems)
	}
	wantInOrder(t, text,
		`retrymesh_allowed_attempts{callee="db",caller="api"} 3`,
		`retrymesh_discovery_failing{callee="db"} 1`,
		"retrymesh_policy_refused 1",
		`retrymesh_proxies_stale{caller="api"} 0`, `retrymesh_proxies_stale{caller="web"} 1`,
		`retrymesh_refused_retries_total{callee="db",caller="api",reason="budget"} 7`,
		`retrymesh_rejection_info{caller="web",reason="cannot bind <script>`,
		`retrymesh_timeout_seconds{callee="db",caller="api"} 0.85`)
	if strings.Contains(text, "web-1") {
		t.Error("a metric names a proxy")
	}
}

func TestPageLeadsWithTheHopThatRetries(t *testing.T) {
	w := troubled()
	passedUp := telemetry.Figures{Counts: telemetry.Counts{FirstAttempts: 900}, ServerErrors: 900}
	w.traffic = append(w.traffic, telemetry.Traffic{Caller: "web", Callee: "api", Recent: passedUp, Span: time.Second})
	wantInOrder(t, w.ask(t, "GET", "/", 200), "chain.hcl:3: unknown attribute", "<svg",
		`<tr class="bad" data-caller="api"`, "owner ×3", ">10.0<", "×2.50", "7 not retried: budget", "850 ms",
		`<tr class="bad" data-caller="web"`, "900 ended in 5xx", "web-1", "rejecting", "&lt;script&gt;")
	wantInOrder(t, w.ask(t, "GET", "/?service=%3Cb%3E", 404), "no service “&lt;b&gt;”")
}

func TestPageStaysSmallForALargeMesh(t *testing.T) {
	w := newWorld(meshgen.Hub(1000))
	wantInOrder(t, w.ask(t, "GET", "/", 200), "Too many calls to draw. Pick a service", "100 of ")
	wantInOrder(t, w.ask(t, "GET", "/?service="+meshgen.Name(500), 200), "Too many calls to draw.", "100 of ")

	w.traffic = []telemetry.Traffic{storm(meshgen.Name(900), meshgen.Name(901))}
	page := w.ask(t, "GET", "/", 200)
	wantInOrder(t, page, "too large to draw", `data-service="svc-00900"`, "<tbody>\n"+`<tr class="bad" data-caller="svc-00900"`)
	if len(page) > 150<<10 {
		t.Errorf("the page has %d bytes", len(page))
	}
}

func BenchmarkThousandServices(b *testing.B) {
	w := newWorld(meshgen.Layered(1000))
	for link := range w.Plan.Links() {
		w.traffic = append(w.traffic, storm(link.Caller.Name, link.Callee.Name))
	}
	for name, path := range map[string]string{"page": "/", "metrics": "/metrics"} {
		b.Run(name, func(b *testing.B) {
			var text string
			for b.Loop() {
				text = w.ask(b, "GET", path, 200)
			}
			b.ReportMetric(float64(len(text)), "bytes")
			b.ReportMetric(float64(strings.Count(text, "\nretrymesh_")), "series")
		})
	}
}

func TestCallsThatTimedOutCountAsTheSlowest(t *testing.T) {
	w := newWorld(chain)
	half := telemetry.Figures{Counts: telemetry.Counts{FirstAttempts: 100, Timeouts: 50}, Latency: telemetry.Latency{Count: 50}}
	for i, ms := range envoy.LatencyBuckets {
		if ms >= 10 {
			half.Latency.Within[i] = 50
		}
	}
	w.traffic = []telemetry.Traffic{{Caller: "api", Callee: "db", Recent: half, Span: time.Second}}
	wantInOrder(t, w.ask(t, "GET", "/", 200), ">10 ms<", ">timed out<", `<meter value="1.000"`, "850 ms")
}

func TestAlertsAndTheManualNameRealMetrics(t *testing.T) {
	exported := troubled().ask(t, "GET", "/metrics", 200)
	read := func(path string) string {
		text, err := os.ReadFile("../../" + path)
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	rules, manual := read("deploy/prometheus/alerts.yaml"), read("docs/monitoring.md")
	for _, name := range regexp.MustCompile(`retrymesh_\w+`).FindAllString(rules+manual, -1) {
		if !strings.Contains(exported, "\n"+name) {
			t.Errorf("there is no metric %s", name)
		}
	}
	for _, match := range regexp.MustCompile(`(?:# TYPE retrymesh_|alert: )(\w+)`).FindAllStringSubmatch(exported+rules, -1) {
		if !strings.Contains(manual, "`"+match[1]+"`") {
			t.Errorf("docs/monitoring.md does not mention %s", match[1])
		}
	}
}

func TestASecondChanceIsNotShownAsOwnership(t *testing.T) {
	w := newWorld(meshgen.Files{"chain.hcl": strings.NewReplacer(
		`dependency "api" {}`, "dependency \"api\" {\nretry {}\n}", `service "api" {`, "service \"api\" {\nprovenance = true",
	).Replace(chain["chain.hcl"])})
	wantInOrder(t, w.ask(t, "GET", "/", 200), "<tbody>", "owner ×3", `data-caller="web"`, "once, by provenance")
	wantInOrder(t, w.ask(t, "GET", "/metrics", 200), `retrymesh_allowed_attempts{callee="api",caller="web"} 2`)
}
