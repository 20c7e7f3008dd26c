package change_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/retrymesh/retrymesh/internal/change"
	"github.com/retrymesh/retrymesh/internal/compile"
)

const base = `
defaults {
  retry {}
}
service "web" {
  dependency "api" {}
}
service "api" {
  endpoints = ["10.0.0.1:80"]
  route "get" { match = "GET /items/{id}" }
  route "pay" {
    match      = "POST /pay"
    idempotent = true
  }
  # more
}
service "db" { endpoints = ["10.0.0.2:80"] }
`

func policy(t *testing.T, text string) change.Policy {
	t.Helper()
	result := compile.Text("mesh.hcl", text)
	if result.Plan == nil {
		t.Fatal(result.Findings)
	}
	return change.Policy{Input: result.Input, Plan: result.Plan, Findings: result.Findings}
}

func TestCalls(t *testing.T) {
	const lost = "[attempts: 3 -> 1 amplification: 3 -> 1]"
	for name, test := range map[string]struct {
		old, replacement string
		want             []string
	}{
		"a default is spelt out":         {"retry {}", "retry { attempts = 3 }", nil},
		"a route is renamed":             {`route "get"`, `route "fetch"`, nil},
		"a safe route is dropped":        {`route "get" { match = "GET /items/{id}" }`, "", nil},
		"an unsafe route is declared":    {"# more", `route "post" { match = "POST /items" }`, nil},
		"a route is no longer safe":      {"idempotent = true", "", []string{"lost-retries web -> api (pay) " + lost}},
		"a safe POST falls to the rest":  {"route \"pay\" {\n    match      = \"POST /pay\"\n    idempotent = true\n  }", "", []string{"lost-retries web -> api (pay) " + lost}},
		"a GET is carved out as unsafe":  {"# more", "route \"next\" {\nmatch = \"GET /next\"\nidempotent = false\n}", []string{"lost-retries web -> api (next) " + lost}},
		"a key is now needed":            {"idempotent = true", `idempotency_key = "Key"`, []string{"altered web -> api (pay) [retried requests: all -> those with key]"}},
		"a limit is set for all callers": {"# more", "callers {\ncircuit_breaker { max_requests = 9 }\n}", []string{"altered web -> api, every route [circuit_breaker.max_requests: none -> 9]"}},
		"a route leaves calls":           {`dependency "api" {}`, `dependency "api" { calls = ["get", "*"] }`, []string{"removed web -> api (pay) [attempts: 3 amplification: 3 timeout: 15s]"}},
		"a call below takes the retries": {"# more", `dependency "db" { during = ["get"] }`, []string{
			"added api -> db [attempts: 3 amplification: 3 timeout: 14.99s]",
			"lost-retries web -> api (get) " + lost,
			"lost-retries web -> api " + lost,
			"altered web -> api, every route [outlier_detection.count: all -> local]",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			if !strings.Contains(base, test.old) {
				t.Fatal("the edit changes nothing")
			}
			var got []string
			for _, call := range change.Compare(policy(t, base), policy(t, strings.Replace(base, test.old, test.replacement, 1))).Calls {
				var settings []string
				for _, s := range call.Settings {
					settings = append(settings, s.Name+": "+s.String())
				}
				got = append(got, fmt.Sprint(call.Kind, call, settings))
			}
			if diff := cmp.Diff(test.want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestProxies(t *testing.T) {
	for _, test := range []struct{ old, replacement, want string }{
		{"10.0.0.1", "10.0.0.9", "[{web [endpoints] false}]"},
		{"10.0.0.2", "10.0.0.9", "[]"},
		{`endpoints = ["10.0.0.1:80"]`, `discovery "file" { path = "api.endpoints" }`, "[{web [endpoints] false}]"},
		{"# more", "proxied = false", "[{api [removed] false}]"},
		{`"db"`, `"cache"`, "[{cache [added] false} {db [removed] false}]"},
	} {
		diff := change.Compare(policy(t, base), policy(t, strings.Replace(base, test.old, test.replacement, 1)))
		if got := fmt.Sprint(diff.Proxies); got != test.want {
			t.Errorf("%s: got %s, want %s", test.replacement, got, test.want)
		}
	}
}
