package e2e

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"
)

func TestStatusSaysWhetherAChangeLanded(t *testing.T) {
	t.Parallel()
	m := newMesh(t)
	m.wantStatus(2, "no status from", "connection refused")

	api := m.backend("api", answer(200))
	web := m.webCalling("", "")
	web.mayReject = true
	m.wantStatus(0, "web", "in sync", "Landed: 1 proxy in sync.")

	edited := webAndAPI(`timeout = "7s"`, "")
	checkout := filepath.Join(t.TempDir(), "edited.hcl")
	m.writeFile(checkout, edited)
	if output, code := m.askStatus(checkout); code != 1 || !strings.Contains(output, "and these files are") {
		t.Errorf("before the edit reached the server: exit code %d and\n%s", code, output)
	}
	m.write(edited)
	if output, code := m.askStatus(checkout, "--wait", patience.String()); code != 0 {
		t.Fatalf("after it did: exit code %d and\n%s", code, output)
	}
	web.get("http://api/").want(t, 200, "")
	wantTold(t, api.wantHits(t, 1)[0], 2000, 7000)
	m.wantSeries(series{"push_duration_seconds_count": 1})

	m.write(webAndAPI(`timeuot = "7s"`, ""))
	m.wantStatus(1, "policy.hcl:4", "timeuot", "Not landed: the policy files were refused")
	m.wantSeries(series{"policy_refused": 1, `reloads_total{result="refused"}`: 1})

	m.backend("taken", answer(200))
	m.write(webAndAPI(`listen = "@taken"`, ""))
	m.wantStatus(1, "rejecting", "Address already in use", "Not landed: rejected by 1 of 1 proxy.")
	m.wantSeries(series{`proxies_rejecting{caller="web"}`: 1, `proxies_stale{caller="web"}`: 1, "policy_refused": 0})

	var report struct {
		Landed  bool
		Proxies []struct{ Service, State, Reason string }
	}
	output, _ := m.askStatus("--format", "json")
	if err := json.Unmarshal([]byte(output), &report); err != nil || report.Landed || len(report.Proxies) != 1 || report.Proxies[0].State != "rejecting" {
		t.Errorf("%v in:\n%s", err, output)
	}
}
