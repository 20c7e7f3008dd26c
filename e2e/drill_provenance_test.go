package e2e

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/retrymesh/retrymesh/internal/drill"
	"github.com/retrymesh/retrymesh/internal/drill/measure"
	"github.com/retrymesh/retrymesh/internal/drill/scenario"
)

// patientTries keeps a busy machine from timing out attempts in policies/provenance, where only a hang is meant to.
const patientTries = "--var=per_try_timeout=4s"

// perRequest is what each request of a phase came to, on the chain in policies/provenance.
type perRequest struct {
	Served bool
	Hits   [4]float64 // at api, orders, billing and ledger
	Bound  float64    // at ledger
}

func perRequestIn(phase measure.Period) perRequest {
	requests := float64(phase.Users.FirstAttempts)
	each := perRequest{Served: phase.Users.Served > 0, Bound: float64(*phase.Service("ledger").Bound) / requests}
	for i, name := range []string{"api", "orders", "billing", "ledger"} {
		each.Hits[i] = float64(phase.Service(name).Attempts) / requests
	}
	return each
}

func TestProvenanceScenariosPass(t *testing.T) {
	t.Parallel()
	const a, k = 3, 3
	want := map[string]perRequest{
		"outage/outage":                 {false, [4]float64{1, 1, 1, a}, a + k},
		"rescue/blip":                   {true, [4]float64{1, 2, 1, 1}, a + k},
		"rescue/crash":                  {true, [4]float64{1, 2, 2, 2}, a + k},
		"rescue/outage":                 {false, [4]float64{1, 2, 0, 0}, a + k},
		"not-retryable/middle":          {false, [4]float64{1, 1, 0, 0}, a + k},
		"not-retryable/leaf":            {false, [4]float64{1, 1, 1, 1}, a + k},
		"coincidence/both-fail":         {true, [4]float64{1, 1, 2, a + 1}, a + k},
		"hang/true-marks":               {false, [4]float64{1, 1, 1, a}, a + k},
		"hang/false-marks":              {false, [4]float64{2, 3, 4, a + k}, a + k},
		"bad-marks/all-claim-it":        {false, [4]float64{2, 3, 4, a + k}, a + k},
		"bad-marks/stripped-at-api":     {false, [4]float64{1, 1, 1, a}, a * (k + 1)},
		"bad-marks/stripped-at-orders":  {false, [4]float64{1, 1, 1, a}, a * (k + 1)},
		"bad-marks/stripped-at-billing": {false, [4]float64{1, 1, 1, a}, a * (k + 1)},
		"bad-marks/stripped-at-ledger":  {false, [4]float64{1, 1, 1, a}, a + k},
		"bad-marks/stripped-everywhere": {false, [4]float64{1, 1, 1, a}, a * (k + 1)},
		"bad-marks/garbled":             {false, [4]float64{1, 1, 1, a}, a * (k + 1)},
		"bad-marks/worst":               {false, [4]float64{2, 3, 4, a * (k + 1)}, a * (k + 1)},
	}
	for name, e := range supportedEnvoys(t) {
		for _, protocol := range []string{"http", "grpc"} {
			t.Run(name+"/"+protocol, func(t *testing.T) {
				t.Parallel()
				flags := []string{"--var", "protocol=" + protocol}
				if e.Workers > 1 {
					flags = append(flags, "--arms", "policy")
				}
				results := newDrill(t, append(shipped(t, "provenance", "hang"), flags...)...).on(e).passed()
				flags = append(flags, patientTries)
				maps.Copy(results, newDrill(t, append(shipped(t, "provenance", "[^h]*"), flags...)...).on(e).passed())

				got := map[string]perRequest{}
				for name, result := range results {
					for _, phase := range result.Arm(scenario.Policy).Phases {
						got[name+"/"+phase.Name] = perRequestIn(phase)
					}
				}
				wantEqual(t, "each request, by phase", got, want)
				wantMarksInTheTrace(t, results["outage"])
				for _, name := range []string{"outage", "not-retryable"} {
					wantRefusalsToAgree(t, results[name])
				}
			})
		}
	}
}

func wantMarksInTheTrace(t *testing.T, outage *drill.Result) {
	t.Helper()
	const own, relayed = "cause=own, class=unavailable", "cause=relayed, class=unavailable"
	billing := outage.Arm(scenario.Policy).Trace.Steps[0].Steps[0].Steps[0]
	got := []measure.Marks{billing.Marks}
	for _, step := range billing.Steps {
		got = append(got, step.Marks)
	}
	wantEqual(t, "marks at billing, and on each attempt at ledger", got, []measure.Marks{
		{Count: "0", Mark: relayed, ReceivedMark: relayed + ", attempts=1, considered"},
		{Count: "0", Mark: own},
		{Count: "1", Mark: own},
		{Count: "2", Mark: own, ReceivedMark: own + ", attempts=3, considered"},
	})
}

func wantRefusalsToAgree(t *testing.T, result *drill.Result) {
	t.Helper()
	arm := result.Arm(scenario.Policy)
	for _, link := range arm.Links {
		wantEqual(t, fmt.Sprint(result.Name, ": retries to ", link.Callee, " that a mark stopped, by stubs and by proxies"),
			arm.Total.Service(link.Callee).RefusedRetries, link.Proxies.RefusedRetries)
	}
}

func TestDrillShowsWhatIsLostWithoutProvenance(t *testing.T) {
	t.Parallel()
	for _, protocol := range []string{"http", "grpc"} {
		d := newDrill(t, append(shipped(t, "provenance", "rescue"), "--var", "protocol="+protocol, "--var", "provenance=false", "--trace")...)
		d.wantExit(1, "FAIL policy: served in phase blip: exactly 5; it was 0")
		if output := d.stdout.String(); strings.Contains(output, "[count") || strings.Contains(output, "[mark") {
			t.Errorf("the trace shows provenance's headers:\n%s", output)
		}
	}
}

func TestDrillTracesFalseMarksFromTheMiddleOfAChain(t *testing.T) {
	t.Parallel()
	// No proxy below web may start the count, so there is a second chance only if the users stand in for api's.
	lie := tempFile(t, "lie.drill.hcl", `
		arms = ["policy"]
		traffic "orders" { at_once = 1 }
		phase "lie" {
			fault "billing" {
				mark  = "own"
				count = "garbled"
			}
			fault "ledger" {
				fail = true
				mark = "garbled"
			}
		}`)
	newDrill(t, "../policies/provenance", "--scenario", lie, "--trace", patientTries).wantExit(0,
		"Hits at ledger", "policy  6               12 (count lost)",
		"[retry allowed by orders's proxy, once, by provenance] [count 1, lost here] "+
			"[mark: cause=own, class=unavailable] [true mark: cause=relayed, class=unavailable] [proxy added: attempts=2, considered]",
		"[retry allowed by billing's proxy, the owner of this path] "+
			"[mark: cause=???] [true mark: cause=own, class=unavailable] [proxy wrote: attempts=3, considered]")
}

func TestDrillLosesTheCountAtAServiceWithoutProvenance(t *testing.T) {
	t.Parallel()
	gap := tempFile(t, "policy.hcl", `
		defaults {
			retry {}
			retry_budget { enabled = false }
		}
		service "web" {
			dependency "api" {}
		}
		service "api" {
			endpoints  = ["127.0.0.1:1"]
			provenance = true
			dependency "legacy" {}
		}
		service "legacy" {
			endpoints = ["127.0.0.1:2"]
			dependency "db" {}
		}
		service "db" { endpoints = ["127.0.0.1:3"] }`)
	db := newDrill(t, gap, "--fail", "db", "--requests", "1", "--arms", "policy").passed()["db fails"].Arm(scenario.Policy).Total.Service("db")
	wantEqual(t, "db's hits, its bound, and the calls that lost the count", []int{db.Attempts, int(*db.Bound), db.CountLost}, []int{6, 6, 1})
}
