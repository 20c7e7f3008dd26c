package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/retrymesh/retrymesh/internal/drill/scenario"
)

// The scenarios under policies/ reproduce published results, and state them as expectations.

// shipped returns the arguments that run some of a mesh's scenarios.
func shipped(t testing.TB, mesh, pattern string) []string {
	t.Helper()
	args := []string{filepath.Join("../policies", mesh)}
	for _, file := range must(filepath.Glob(filepath.Join(args[0], pattern+".drill.hcl"))) {
		args = append(args, "--scenario", file)
	}
	if len(args) == 1 {
		t.Fatalf("%s has no scenario %s", mesh, pattern)
	}
	return args
}

func TestShippedScenariosPass(t *testing.T) {
	t.Parallel()
	for _, folder := range must(filepath.Glob("../policies/*")) {
		mesh := filepath.Base(folder)
		hasOwnTest := mesh == "slow-provider" || mesh == "provenance"
		if hasOwnTest || len(must(filepath.Glob(folder+"/*.drill.hcl"))) == 0 {
			continue
		}
		t.Run(mesh, func(t *testing.T) {
			t.Parallel()
			for name, result := range newDrill(t, shipped(t, mesh, "*")...).passed() {
				if result.Checks[0].Kind != "expectation" {
					t.Errorf("%s expects nothing", name)
				}
			}
		})
	}
}

func TestBudgetAndBreakerScenariosPassOnEachEnvoy(t *testing.T) {
	t.Parallel()
	for name, e := range supportedEnvoys(t) {
		if e.Binary == envoyBinary && e.Workers == 1 {
			continue // TestShippedScenariosPass runs them so
		}
		for _, mesh := range []string{"one-hop", "chain", "chain-breaker"} {
			t.Run(name+"/"+mesh, func(t *testing.T) {
				t.Parallel()
				newDrill(t, append(shipped(t, mesh, "*"), "--arms", "policy")...).on(e).passed()
			})
		}
	}
}

// These keep real time, so no other test runs beside them.
func TestSlowProviderScenariosPass(t *testing.T) {
	for _, name := range []string{"slowdown", "slowdown-no-cancellation"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := newDrill(t, shipped(t, "slow-provider", name)...).json()
			for tries := 1; tries < 3 && d.exitCode() == 2 && strings.Contains(d.stderr.String(), "fell behind"); tries++ {
				t.Log("the machine was too busy for a verdict")
				d = newDrill(t, shipped(t, "slow-provider", name)...).json()
			}
			result := d.passed()[name]
			const slow, after = 1, 2
			unguarded, guarded := result.Arm(scenario.Unguarded).Phases, result.Arm(scenario.Policy).Phases
			ignoresCancellation := strings.HasSuffix(name, "no-cancellation")
			wantEqual(t, "unguarded recovered", unguarded[after].Users.Recovery.Recovered, !ignoresCancellation)
			wantEqual(t, "guarded recovered", guarded[after].Users.Recovery.Recovered, true)

			swamped, protected := unguarded[slow].Service("provider"), guarded[slow].Service("provider")
			wantEqual(t, "peak concurrency", []int{swamped.PeakConcurrency, protected.PeakConcurrency}, []int{4, 4})
			wantEqual(t, "a queue of hundreds", swamped.PeakQueue > 500, ignoresCancellation)
			wantEqual(t, "most of the provider's 40s went to callers who had left", swamped.WastedWork > 30_000, ignoresCancellation)
			wantEqual(t, "refusals are quicker than successes", protected.RefusedLatency.P50 < protected.ServedLatency.P50/2, true)
		})
	}
}
