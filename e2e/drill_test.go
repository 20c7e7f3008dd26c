package e2e

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/retrymesh/retrymesh/envoy"
	"github.com/retrymesh/retrymesh/internal/drill"
	"github.com/retrymesh/retrymesh/internal/drill/rig"
	"github.com/retrymesh/retrymesh/internal/drill/scenario"
)

// drillRun is one run of xds drill.
type drillRun struct {
	t              testing.TB
	command        *exec.Cmd
	stdout, stderr envoy.Output
}

func newDrill(t testing.TB, args ...string) *drillRun {
	d := &drillRun{t: t, command: exec.CommandContext(t.Context(), xdsBinary, append([]string{"drill"}, args...)...)}
	d.command.Stdout, d.command.Stderr = &d.stdout, &d.stderr
	d.command.Env = append(os.Environ(), "ENVOY_BIN="+envoyBinary)
	return d
}

func (d *drillRun) on(e rig.Envoy) *drillRun {
	d.command.Env = append(d.command.Env, "ENVOY_BIN="+e.Binary)
	d.command.Args = append(d.command.Args, "--workers", fmt.Sprint(e.Workers))
	return d
}

func (d *drillRun) json() *drillRun {
	d.command.Args = append(d.command.Args, "--format", "json")
	return d
}

func (d *drillRun) start() *drillRun {
	d.t.Helper()
	if err := d.command.Start(); err != nil {
		d.t.Fatal(err)
	}
	return d
}

// exitCode starts the drill if need be, and waits for it.
func (d *drillRun) exitCode() int {
	if d.command.Process == nil {
		d.start()
	}
	if d.command.ProcessState == nil {
		_ = d.command.Wait()
	}
	return d.command.ProcessState.ExitCode()
}

// wantExit also wants each text somewhere in the output.
func (d *drillRun) wantExit(code int, texts ...string) {
	d.t.Helper()
	got := d.exitCode()
	output := d.stderr.String() + d.stdout.String()
	if got != code || slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(output, text) }) {
		d.t.Fatalf("%s exited %d, want %d and %q in:\n%s", d.command.Args, got, code, texts, output)
	}
}

// passed wants a pass, and returns the results by name.
func (d *drillRun) passed() map[string]*drill.Result {
	d.t.Helper()
	if d.command.Process == nil {
		d.json()
	}
	code := d.exitCode()
	var output struct{ Drills []*drill.Result }
	if err := json.Unmarshal([]byte(d.stdout.String()), &output); err != nil {
		d.t.Fatalf("%s exited %d: %v\n%s", d.command.Args, code, err, &d.stderr)
	}
	results := map[string]*drill.Result{}
	for _, result := range output.Drills {
		results[result.Name] = result
		for _, check := range result.Checks {
			if result.Verdict != "pass" && check.Verdict != "pass" {
				d.t.Errorf("%s: %+v", result.Name, check)
			}
		}
	}
	if code != 0 {
		d.t.Fatalf("%s exited %d", d.command.Args, code)
	}
	return results
}

// hitsIn is how many attempts reached the watched service in one arm.
func hitsIn(result *drill.Result, arm scenario.Arm) int {
	return result.Arm(arm).Total.Service(result.Watched).Attempts
}

func tempFile(t testing.TB, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o755); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestDrillOfTheDemoPrintsHitsBesideTheBound(t *testing.T) {
	t.Parallel()
	d := newDrill(t, "../policies/chain", "--fail", "ledger", "--requests", "10", "--trace")
	d.wantExit(0, "unguarded  810             none", "[retry allowed by billing's proxy, the owner of this path]", "passed: 3 checks")
	if table := d.stdout.String(); !strings.Contains(table, "policy     20              30") && !strings.Contains(table, "policy     21              30") {
		t.Errorf("want 20 or 21 hits beside a bound of 30 in:\n%s", table)
	}
}

func TestDrillSweepsOnlineBoutique(t *testing.T) {
	results := newDrill(t, "../policies/online-boutique").passed()
	wantEqual(t, "services failed", len(results), 11)
	for name, result := range results {
		for _, hop := range result.Arm(scenario.Policy).Total.Hops {
			if hop.Attempts < hop.Healthy || hop.Attempts > int(*hop.Bound) {
				t.Errorf("%s: %s got %d hits, want %d to %d", name, hop.Name, hop.Attempts, hop.Healthy, *hop.Bound)
			}
		}
	}
	catalog := results["productcatalogservice fails"]
	if bound := int(*catalog.Arm(scenario.Policy).Total.Service(catalog.Watched).Bound); hitsIn(catalog, scenario.Unguarded) <= bound {
		t.Errorf("unguarded, the catalog got %d hits, which does not test a bound of %d", hitsIn(catalog, scenario.Unguarded), bound)
	}
}

func TestDrillCopesWithEveryKindOfService(t *testing.T) {
	t.Parallel()
	hits := map[string]int{}
	results := newDrill(t, "testdata/drill/everything.hcl", "--requests", "1", "--arms", "policy").passed()
	for _, result := range results {
		hits[result.Watched] = hitsIn(result, scenario.Policy)
	}
	wantEqual(t, "hits at each failed service", hits, map[string]int{
		"front":   2,  // app_attempts
		"orders":  12, // x 3 attempts x 2 routes
		"db":      6,
		"bank":    6,
		"ping":    3, // and once from the cycle
		"pong":    2,
		"watcher": 1, // from a background job
		"audit":   2, // from a route that nobody calls, and from a proxy that only observes
	})
	wantEqual(t, "notes", results["bank fails"].Notes, []string{"bank was called without tls.", "front was called without tls."})

	healthy := tempFile(t, "healthy.drill.hcl", `
		arms = ["control"]
		traffic "phone" { at_once = 4 }
		phase "healthy" {}`)
	total := newDrill(t, "testdata/drill/everything.hcl", "--scenario", healthy).passed()["healthy"].Arm(scenario.Control).Total
	wantEqual(t, "hits at ping, where the cycle closes", total.Service("ping").Attempts, 8)
	wantEqual(t, "services started, which leaves out audit and watcher", len(total.Services), 7)
}

func TestDrillComparesWithTheOldPolicy(t *testing.T) {
	t.Parallel()
	result := newDrill(t, "../policies/chain-no-budget", "--against", "../policies/chain-breaker", "--arms", "policy",
		"--scenario", tempFile(t, "outage.drill.hcl", `
			traffic "billing" { one_at_a_time = 7 }
			phase "outage" {
				fault "ledger" { status = 503 }
			}`)).passed()["outage"]
	wantEqual(t, "hits under the old and the new", []int{hitsIn(result, scenario.Old), hitsIn(result, scenario.Policy)}, []int{15, 21})
}

func TestDrillSaysWhichExpectationWasMissed(t *testing.T) {
	t.Parallel()
	missed := tempFile(t, "missed.drill.hcl", `traffic "no-budget" { at_once = 4 }
		phase "outage" {
			fault "api" { status = 503 }
		}
		expect "amplification" { at_most = 1.5 }
		expect "served" { exactly = 0 }`)
	page := filepath.Join(t.TempDir(), "report.html")
	newDrill(t, "../policies/one-hop", "--scenario", missed, "--report", page).
		wantExit(1, "FAIL policy: amplification: at most 1.5; it was 3 ("+missed+":5)", "ok   policy: served: exactly 0", "failed: 1 of 8 checks")
	if text := string(must(os.ReadFile(page))); !strings.Contains(text, "<title>Failed") {
		t.Errorf("the report does not say that the drill failed:\n%.300s", text)
	}

	d := newDrill(t, "../policies/one-hop", "--scenario", missed, "--arms", "policy", "--format", "junit")
	d.wantExit(1)
	var junit struct {
		Failures []struct {
			Message string `xml:"message,attr"`
		} `xml:"testsuite>testcase>failure"`
	}
	if err := xml.Unmarshal([]byte(d.stdout.String()), &junit); err != nil || len(junit.Failures) != 1 || junit.Failures[0].Message != "it was 3" {
		t.Errorf("want one failure (%v) in:\n%s", err, &d.stdout)
	}
}

func TestDrillFailsAPolicyThatRefusesHealthyTraffic(t *testing.T) {
	t.Parallel()
	crowd := tempFile(t, "crowd.drill.hcl", `
		arms = ["control"]
		traffic "checkout" { at_once = 20 }
		stub "provider" { service_time = "250ms" }
		phase "busy" {}`)
	newDrill(t, "../policies/slow-provider", "--scenario", crowd).wantExit(1, "FAIL control: nothing healthy is refused", "checkout -> provider refused")
}
