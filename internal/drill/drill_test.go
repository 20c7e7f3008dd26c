package drill

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"github.com/retrymesh/retrymesh/internal/drill/measure"
	"github.com/retrymesh/retrymesh/internal/drill/rig"
	"github.com/retrymesh/retrymesh/internal/drill/scenario"
	"github.com/retrymesh/retrymesh/internal/load"
	"github.com/retrymesh/retrymesh/model"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// unproxied needs no Envoy, and so tests the stubs by themselves.
func unproxied(protocol string, appAttempts int) string {
	return fmt.Sprintf(`
		service "web" {
			proxied = false
			dependency "api" { app_attempts = %d }
		}
		service "api" {
			proxied   = false
			protocol  = %q
			endpoints = ["127.0.0.1:1"]
		}`, appAttempts, protocol)
}

func played(t *testing.T, policy, text string) *measure.Arm {
	t.Helper()
	plan := planOf(t, policy)
	s, findings := LoadScenario(load.File{Name: "test.drill.hcl", Text: []byte("arms = [\"policy\"]\n" + text)}, plan, 1)
	if len(findings) > 0 {
		t.Fatal(findings)
	}
	return ran(t, s, plan, nil).Arm(scenario.Policy)
}

func ran(t *testing.T, s *scenario.Scenario, plan, old *model.Plan) *Result {
	t.Helper()
	d, err := Prepare(s, plan, old)
	if err != nil {
		t.Fatal(err)
	}
	result, err := d.Run(t.Context(), rig.Envoy{}, func(string) {})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestStubsMakeTheirAppAttemptsAndNoMore(t *testing.T) {
	for _, protocol := range []string{"http", "http2", "grpc", "tcp"} {
		arm := played(t, unproxied(protocol, 3), `
			traffic "web" { one_at_a_time = 4 }
			phase "warm" {}
			phase "resets" {
				fault "api" { reset = true }
			}`)
		if api := arm.Phases[1].Service("api"); api.Attempts != 12 || api.FirstAttempts != 4 || api.Retries != 8 || api.Served != 0 {
			t.Errorf("%s: got %+v, want 4 calls of 3 attempts", protocol, api.Calls)
		}
		if by := arm.Trace.Steps[2].AllowedBy; by != "web's own code, try 3 of its app_attempts" {
			t.Errorf("%s: the third attempt was allowed by %q", protocol, by)
		}
	}
}

func TestAFaultStillFailsAServiceWhoseProtocolHasChanged(t *testing.T) {
	for now, before := range map[string]string{"http": "grpc", "grpc": "http"} {
		plan := planOf(t, unproxied(now, 1))
		s, err := Outage(plan, plan.Mesh.Service("api"), 1)
		if err != nil {
			t.Fatal(err)
		}
		step := ran(t, s, plan, planOf(t, unproxied(before, 1))).Arm(scenario.Old).Trace.Steps[0]
		if want := map[string]string{"http": "503", "grpc": "unavailable"}[before]; step.Result != want {
			t.Errorf("over %s the old policy got %q, want %q", before, step.Result, want)
		}
	}
}

func TestTheSeedAloneDecidesWhichAttemptsFail(t *testing.T) {
	served := func(seed int, pace string) (byPhase []int) {
		text := fmt.Sprintf("seed = %d\ntraffic \"web\" { %s = 50 }\n", seed, pace)
		for i := range 4 {
			text += fmt.Sprintf("phase \"%d\" {\nfault \"api\" {\nstatus = 503\npercent = 30\n}\n}\n", i)
		}
		arm := played(t, unproxied("http", 1), text)
		if total := arm.Total.Users.Served; total < 120 || total > 160 {
			t.Errorf("%d of 200 were served, want about 70%%", total)
		}
		for _, phase := range arm.Phases {
			byPhase = append(byPhase, phase.Users.Served)
		}
		return byPhase
	}
	first := served(1, "at_once")
	if again := served(1, "one_at_a_time"); !cmp.Equal(first, again) {
		t.Errorf("one seed served %v and then %v", first, again)
	}
	if other := served(2, "at_once"); cmp.Equal(first, other) {
		t.Errorf("two seeds both served %v", first)
	}
}

func TestStubsHaveSlotsAndAQueue(t *testing.T) {
	api := played(t, unproxied("http", 1), `
		traffic "web" {
			at_once = 10
			timeout = "1500ms"
		}
		stub "api" {
			slots               = 2
			queue               = 3
			ignore_cancellation = true
		}
		phase "hang" {
			duration = "2s"
			fault "api" { hang = true }
		}`).Total.Service("api")
	got := map[string]int{"hits": api.Attempts, "working": api.PeakConcurrency, "waiting": api.PeakQueue, "abandoned": api.Abandoned}
	if diff := cmp.Diff(map[string]int{"hits": 10, "working": 2, "waiting": 3, "abandoned": 5}, got); diff != "" {
		t.Error(diff)
	}
	if api.WastedWork == 0 {
		t.Error("no work was counted after the callers left")
	}
}

func TestAnEnormousDrillIsRefused(t *testing.T) {
	layers := func(depth, width int) string {
		policy := "defaults {\nretry { attempts = 3 }\n}\n"
		for layer := range depth {
			for i := range width {
				policy += fmt.Sprintf("service \"s%d-%d\" {\nendpoints = [\"127.0.0.1:1\"]\n", layer, i)
				for below := 0; below < width && layer < depth-1; below++ {
					policy += fmt.Sprintf("dependency \"s%d-%d\" {}\n", layer+1, below)
				}
				policy += "}\n"
			}
		}
		return policy
	}
	for _, c := range []struct {
		depth, width int
		want         string
	}{
		{12, 1, "unguarded arm: it could make 2657200 attempts, and a drill stops at 500000"},
		{40, 2, "would make more than 2000 calls even when all is well"},
		{2, 70, "it needs 70 Envoys"},
	} {
		plan := planOf(t, layers(c.depth, c.width))
		s, err := Outage(plan, plan.Mesh.Service(fmt.Sprintf("s%d-0", c.depth-1)), 10)
		if err == nil {
			_, err = Prepare(s, plan, nil)
		}
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%d layers of %d: got %v, want %q", c.depth, c.width, err, c.want)
		}
	}
}
