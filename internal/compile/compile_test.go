package compile_test

import (
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/retrymesh/retrymesh/internal/compile"
	"github.com/retrymesh/retrymesh/internal/format"
	"github.com/retrymesh/retrymesh/internal/load"
	"github.com/retrymesh/retrymesh/internal/meshgen"
	"github.com/retrymesh/retrymesh/model"
)

// tolerated are the warnings that examples are there to show.
var tolerated = map[string][]string{
	"bookinfo": {"stacked-retries", "timeout-inversion"},
}

func TestExamplesAreSoundAndFormatted(t *testing.T) {
	t.Chdir("../../policies")
	entries, err := os.ReadDir(".")
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		result, err := compile.Files(load.Options{Paths: []string{entry.Name()}})
		if err != nil {
			t.Fatal(err)
		}
		for _, d := range result.Findings {
			if d.Waiver == nil && !slices.Contains(tolerated[entry.Name()], d.Code) {
				t.Error(d)
			}
		}
		for _, file := range result.Input.Policies {
			if text, _ := format.File(file); text != nil {
				t.Errorf("%s is not formatted", file.Name)
			}
		}
	}
}

func TestTrainTicketHasNoCycleByRoute(t *testing.T) {
	coarse := compile.Input(meshgen.TrainTicket().Input())
	if found := coarse.Findings; len(found) != 1 || found[0].Code != "retries-on-cycle" {
		t.Fatalf("by service, want one cycle, got %v", found)
	}
	result := compile.Input(meshgen.TrainTicketByRoute().Input())
	if len(result.Findings) > 0 {
		t.Fatal(result.Findings)
	}
	hops := slices.Collect(result.Plan.Hops())
	if len(hops) != 152 || result.Plan.MaxAmplification() != 3 {
		t.Errorf("%d hops and amplification %s, want 152 and 3", len(hops), result.Plan.MaxAmplification())
	}
	// Each hop that asks is an owner unless one below it asks.
	var asksBelow func(*model.Hop) bool
	asksBelow = func(upper *model.Hop) bool {
		return slices.ContainsFunc(hops, func(h *model.Hop) bool {
			return h.Caller == upper.Callee && h.MadeBy(upper.Route) && (h.Asks || asksBelow(h))
		})
	}
	owners := 0
	for _, hop := range hops {
		if hop.Cyclic {
			t.Fatalf("%s is on a cycle", hop)
		}
	}
	for _, hop := range hops {
		if hop.Retries() != (hop.Asks && !asksBelow(hop)) {
			t.Errorf("%s: %s", hop, hop.Reason())
		}
		if hop.Retries() {
			owners++
		}
	}
	if owners == 0 {
		t.Error("no hop owns retries")
	}
}

// It could not finish if any step walked paths.
func TestLadderOfFortyDiamonds(t *testing.T) {
	files := meshgen.Ladder(40)
	files["app.hcl"] = fmt.Sprintf(`service "app" {
	  dependency %q { app_attempts = 2 }
	}`, meshgen.Name(0))
	findings := compile.Input(files.Input()).Findings
	if len(findings) != 2 || findings[0].Code != "amplification" || len(findings[0].Path) != 81 || findings[0].Path.Product() != 6 {
		t.Errorf("got %v", findings)
	}
}
