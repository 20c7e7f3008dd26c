package workload

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/retrymesh/retrymesh/internal/compile"
	"github.com/retrymesh/retrymesh/internal/drill/scenario"
	"github.com/retrymesh/retrymesh/model"
)

func workloadOf(t *testing.T, policy, focus string) *Workload {
	t.Helper()
	result := compile.Text("policy.hcl", policy)
	if result.Plan == nil {
		t.Fatal(result.Findings)
	}
	entries, err := EntriesAbove(result.Plan, focus)
	if err != nil {
		t.Fatal(err)
	}
	var phase scenario.Phase
	for _, entry := range entries {
		phase.Traffic = append(phase.Traffic, scenario.Traffic{Entry: entry, Requests: 1, Lanes: 1})
	}
	w, err := New(result.Plan, &scenario.Scenario{Focus: focus, Phases: []scenario.Phase{phase}})
	if err != nil {
		t.Fatal(err)
	}
	return w
}

func TestARequestReachesTheRouteThatItIsFor(t *testing.T) {
	w := workloadOf(t, `
		service "web" {
			dependency "api" {}
		}
		service "api" {
			endpoints = ["127.0.0.1:1"]
			route "reads" { match = "GET /" }
			route "either" { match = ["POST /things", "PUT /things/{id}"] }
			route "tree" { match = "GET /tree/" }
			route "child" { match = "GET /tree/{id}" }
		}`, "api")
	got := map[string]Request{}
	for _, hop := range w.Hops {
		got[hop.Route.Name] = w.Request(hop)
	}
	want := map[string]Request{
		"reads":  {"GET", "/drill"},
		"either": {"PUT", "/things/drill"}, // the one that can be retried
		"tree":   {"GET", "/tree/drill/drill"},
		"child":  {"GET", "/tree/drill"},
		"*":      {"PUT", "/drill"},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestBoundsAddUpOverEveryPath(t *testing.T) {
	// A cycle with nothing above it, then a diamond, and a service that leads nowhere.
	w := workloadOf(t, `
		service "a" {
			endpoints = ["127.0.0.1:1"]
			dependency "b" {}
		}
		service "b" {
			endpoints = ["127.0.0.1:2"]
			dependency "a" {}
			dependency "aside" {}
			dependency "c" {}
			dependency "d" {}
		}
		service "c" {
			endpoints = ["127.0.0.1:3"]
			dependency "d" {}
		}
		service "d" {
			endpoints = ["127.0.0.1:4"]
			dependency "store" {
				retry {}
			}
		}
		service "aside" { endpoints = ["127.0.0.1:5"] }
		service "store" { endpoints = ["127.0.0.1:6"] }`, "store")
	traffic := w.Scenario.Phases[0].Traffic
	if len(traffic) != 1 {
		t.Fatalf("traffic enters at %v, want one place", traffic)
	}
	got := map[string]model.Factor{}
	for _, hop := range w.Hops {
		got[hop.String()] = Bound(hop, w.Healthy(traffic[0].Entry, hop))
	}
	want := map[string]model.Factor{"a -> b": 1, "b -> a": 1, "b -> c": 1, "b -> d": 1, "c -> d": 1, "d -> store": 6}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
