package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"github.com/retrymesh/retrymesh/envoy"
	"github.com/retrymesh/retrymesh/internal/telemetry"
)

func TestMostSpecificRouteWins(t *testing.T) {
	t.Parallel()
	m := newMesh(t)
	api := m.backend("api", answer(200))
	const long = "/api/v1/travelplanservice/travelPlan/%s/cheapest/%s/between/%s/and/%s/on/%s/for/%s"
	patterns := []string{"/a/", "/a/{x}", "GET /a/{x}", "/a/b/{$}", "/{x}/c/d", "/a/c/{x}", "/café", fmt.Sprintf(long, "{a}", "{b}", "{c}", "{d}", "{e}", "{f}"), "/jobs:purge"}
	// Each route has its own timeout, which tells the backend which one matched.
	var routes, timeouts string
	for i, pattern := range patterns {
		routes += fmt.Sprintf("route \"r%d\" { match = %q }\n", i, pattern)
		timeouts += fmt.Sprintf("route \"r%d\" { timeout = \"%dms\" }\n", i, 9000+i)
	}
	web := m.webCalling(timeouts, routes)
	for request, want := range map[string]int{
		"GET /a/": 9000, "GET /a/b/c": 9000, "POST /a/b": 9001, "GET /a/b?c=/d": 9002, "HEAD /a/b": 9002, "GET /a/b/": 9003,
		"GET /z/c/d": 9004, "GET /a/c/d": 9005, "GET /café": 9006, "GET " + strings.ReplaceAll(long, "%s", "x"): 9007, "GET /a": 15000,
		"GET /caf%c3%a9": 9006, "GET /jobs:purge": 9008, "GET /jobs%3Apurge": 9008,
	} {
		method, path, _ := strings.Cut(request, " ")
		send(web.client, method, "http://api"+path, nil).want(t, 200, "")
		t.Log(request)
		wantTold(t, api.wantHits(t, 1)[0], want, want)
	}
}

func TestHostsAndForwardedHeadersPassUnchanged(t *testing.T) {
	t.Parallel()
	m := newMesh(t)
	api := m.backend("api", answer(200))
	web := m.webCalling("", fmt.Sprintf("endpoints = [\"localhost:%d\"]\nhosts = [\"api.example.com\", \"*.api.test\"]", m.address("api").Port))
	for _, host := range []string{"api", "API", "api:8080", "api.example.com", "eu.api.test:1"} {
		headers := []string{"Host: " + host, "X-Forwarded-For: 192.0.2.1", "X-Forwarded-Proto: https", "X-Request-Id: mine"}
		send(http.DefaultClient, "GET", m.expand("http://@web/"), nil, headers...).want(t, 200, "")
		hit := api.wantHits(t, 1)[0]
		wantEqual(t, "headers", []string{hit.Host, hit.Header.Get("X-Forwarded-For"), hit.Header.Get("X-Forwarded-Proto"), hit.Header.Get("X-Request-Id")},
			[]string{host, "192.0.2.1", "https", "mine"})
	}

	refused := web.get("http://billing/")
	if refused.want(t, 403, "undeclared"); !strings.Contains(refused.body, `"billing"`) {
		t.Errorf("the refusal does not name the host: %s", refused.body)
	}
	web.wantCounts("_undeclared", telemetry.Counts{UndeclaredCalls: 1})
}

// raw sends a request that net/http would not.
func raw(m *mesh, request string) (int, string) {
	connection := must(net.Dial("tcp", m.address("web").String()))
	defer connection.Close()
	must(io.WriteString(connection, request))
	response, err := http.ReadResponse(bufio.NewReader(connection), nil)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	return response.StatusCode, string(must(io.ReadAll(response.Body)))
}

func TestConnectIsRefusedAndHTTP10IsNot(t *testing.T) {
	onEachEnvoy(t, func(t *testing.T, m *mesh) {
		api := m.backend("api", answer(200))
		m.webCalling("", "")
		if status, body := raw(m, "CONNECT api:443 HTTP/1.1\r\nHost: api:443\r\n\r\n"); status != 405 || !strings.Contains(body, "http://") {
			t.Errorf("CONNECT got %d: %s", status, body)
		}
		status, _ := raw(m, "GET / HTTP/1.0\r\nHost: api\r\n\r\n")
		wantEqual(t, "HTTP/1.0", status, 200)
		api.wantHits(t, 1)
	})
}

func TestRouteOutsideCallsPassesWithNoRetries(t *testing.T) {
	onEachEnvoy(t, func(t *testing.T, m *mesh) {
		api := m.backend("api", answer(503))
		web := m.webCalling("calls = [\"items\"]\ntimeout = \"7s\"\nretry {}", `
			route "items" { match = "/items/" }
			route "export" { match = "/items/export" }`)
		web.get("http://api/items/1")
		api.wantHits(t, 3)
		for _, path := range []string{"/items/export", "/other"} {
			web.get("http://api"+path).want(t, 503, "")
			wantTold(t, api.wantHits(t, 1)[0], 7000, 7000)
		}
		web.wantCounts("api", telemetry.Counts{FirstAttempts: 3, Retries: 2, UndeclaredCalls: 2, StoppedCalls: map[string]int{"attempts": 1}})
	})
}

func TestRouteOutsideCallsIsSentHoweverShortItsTimeout(t *testing.T) {
	t.Parallel()
	m := newMesh(t)
	api := m.backend("api", answer(200))
	web := m.webCalling(`
		calls       = ["items"]
		timeout     = "5s"
		min_attempt = "6s"
		route "items" { timeout = "10s" }`, `route "items" { match = "/items/" }`)
	web.get("http://api/other").want(t, 200, "")
	api.wantHits(t, 1)
}

func withProxy(policy, settings string) string {
	return strings.Replace(policy, `proxy { listen = "@web" }`, "proxy {\nlisten = \"@web\"\n"+settings+"\n}", 1)
}

func TestObserveModeOnlyWatches(t *testing.T) {
	onEachEnvoy(t, func(t *testing.T, m *mesh) {
		api, stranger := m.backend("api", answer(503)), m.backend("stranger", answer(200))
		m.serve(withProxy(webAndAPI(`
			timeout = "50ms"
			retry {}
			circuit_breaker {
				max_requests = 1
				open_after   = 1
			}
			outlier_detection { max_ejected_percent = 100 }`, ""), `mode = "observe"`))
		web := m.proxy("web")
		inLanes(1, 10, func(int) reply { return web.get("http://api/", "retrymesh-timeout: 1") })
		hit := api.wantHits(t, 10)[9]
		wantEqual(t, "Envoy's timer and the caller's header", []string{hit.Header.Get("x-envoy-expected-rq-timeout-ms"), hit.Header.Get("retrymesh-timeout")}, []string{"", "1"})
		wantEqual(t, "calls served at once", flood(t, api, web), 20)
		web.wantCounts("api", telemetry.Counts{FirstAttempts: 30})

		web.get(m.expand("http://@stranger/")).want(t, 200, "")
		stranger.wantHits(t, 1)
		awaitLog(t, &web.AccessLog, m.expand(`"authority":"@stranger"`))
		web.get(m.expand("http://@web/")).want(t, 403, "undeclared") // itself
		web.wantCounts("_undeclared", telemetry.Counts{FirstAttempts: 1, UndeclaredCalls: 2})
	})
}

func TestEdgeHidesMarksFromOutsiders(t *testing.T) {
	t.Parallel()
	for edge, want := range map[string][]string{"true": {"", ""}, "false": {"4", "cause=own"}} {
		m := newMesh(t)
		api := m.backend("api", answer(500, "retrymesh-error", "cause=own"))
		m.serve(withProxy(webAndAPI("", ""), "edge = "+edge))
		got := m.proxy("web").get("http://api/", "retrymesh-retries: 4")
		wantEqual(t, "with edge = "+edge, []string{api.wantHits(t, 1)[0].Header.Get("retrymesh-retries"), got.header.Get("retrymesh-error")}, want)
	}
}

func TestAccessLog(t *testing.T) {
	type line struct {
		RequestID                    string `json:"request_id"`
		Callee, Route, Host, Outcome string
		Status, Attempts             int
	}
	onEachEnvoy(t, func(t *testing.T, m *mesh) {
		api := m.backend("api", answer(200))
		web := m.webCalling("retry {}\nretry_budget { burst = 2 }", `route "item" { match = "/items/{id}" }`)
		call := func(id string, handler http.HandlerFunc) {
			api.become(handler)
			web.get("http://api/items/secret?token=secret", "x-request-id: "+id, "Authorization: Bearer secret", "Cookie: secret")
		}
		call("served", answer(200))
		call("missing", answer(404))
		call("rescued", failFirst(1, answer(503)))
		call("refused", reset)
		awaitLog(t, &web.AccessLog, `"refused"`)

		var lines []line
		for text := range strings.Lines(web.AccessLog.String()) {
			var l line
			if err := json.Unmarshal([]byte(text), &l); err != nil || strings.Contains(text, "secret") || !strings.Contains(text, `"duration_ms":`) {
				t.Errorf("bad line (%v): %s", err, text)
			}
			lines = append(lines, l)
		}
		host := m.address("api").String()
		wantEqual(t, "lines", lines, []line{{"rescued", "api", "item", host, "", 200, 2}, {"refused", "api", "item", host, "budget", 503, 2}})
	})
}

func TestAccessLogOfEveryCallOrNone(t *testing.T) {
	t.Parallel()
	m := newMesh(t)
	api := m.backend("api", answer(500))
	m.serve(withProxy(webAndAPI("", ""), `access_log = "off"`))
	web := m.proxy("web")
	web.get("http://api/", "x-request-id: unlogged").want(t, 500, "")

	api.become(answer(200))
	m.write(withProxy(webAndAPI("", ""), `access_log = "all"`))
	eventually(t, "a served call to be logged", func() bool {
		web.get("http://api/", "x-request-id: logged", "Connection: close")
		return strings.Contains(web.AccessLog.String(), `"logged"`)
	})
	if strings.Contains(web.AccessLog.String(), "unlogged") {
		t.Error("a call was logged while the log was off")
	}
}

func TestRenderedConfigRunsWithNoControlPlane(t *testing.T) {
	onEachEnvoy(t, func(t *testing.T, m *mesh) {
		api := m.backend("api", answer(503))
		m.write(webAndAPI("retry {}\nretry_budget { burst = 3 }", ""))
		config := must(exec.Command(xdsBinary, "render", m.dir, "--service", "web", "--admin", m.expand("@admin")).Output())
		process := must(envoy.Start(envoy.Command{Binary: m.envoy.Binary, Config: config, Admin: m.address("admin")}))
		defer process.Stop()
		if err := process.WaitReady(t.Context()); err != nil {
			t.Fatal(err)
		}
		for _, outcome := range []string{"attempts", "budget"} {
			send(http.DefaultClient, "GET", m.expand("http://@web/"), nil, "Host: api").want(t, 503, outcome)
		}
		api.wantHits(t, 3+2)
		eventually(t, "the counters, under the names that every Envoy gives them", func() bool {
			page := must(process.Admin(t.Context(), "/stats/prometheus?filter=^retrymesh"))
			return strings.Contains(page, `envoy_retrymesh_retries{callee="api"} 3`) &&
				strings.Contains(page, `envoy_retrymesh_refused_retries{callee="api",reason="budget"} 1`)
		})
	})
}
