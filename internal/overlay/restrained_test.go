package overlay_test

import (
	"fmt"
	"slices"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/retrymesh/retrymesh/internal/compile"
	"github.com/retrymesh/retrymesh/internal/load"
	"github.com/retrymesh/retrymesh/internal/overlay"
	"github.com/retrymesh/retrymesh/model"
	"github.com/retrymesh/retrymesh/translate"
)

func fork(t *testing.T, attempts int) *model.Plan {
	result := compile.Text("mesh.hcl", fmt.Sprintf(`
		defaults {
			retry { attempts = %d }
		}
		service "web" {
			dependency "api" {}
			dependency "db" {}
		}
		service "api" { endpoints = ["192.0.2.1:80"] }
		service "db" { endpoints = ["192.0.2.2:80"] }`, attempts))
	if result.Plan == nil {
		t.Fatal(result.Findings)
	}
	return result.Plan
}

func wantAttempts(t *testing.T, caller *model.Caller, want ...int) {
	t.Helper()
	var got []int
	for _, link := range caller.Links {
		got = append(got, link.Hops[0].Attempts)
	}
	if !slices.Equal(got, want) {
		t.Errorf("attempts: got %v, want %v", got, want)
	}
}

func TestSuspended(t *testing.T) {
	plan := fork(t, 3)
	plan.Caller("web").Hop("db", "*").Role = model.OwnerBelow // retries that are not an owner's stop too
	wantAttempts(t, overlay.Suspended(plan, []string{"db"}).Caller("web"), 3, 1)
	wantAttempts(t, overlay.Suspended(plan, []string{"*"}).Caller("web"), 1, 1)
	wantAttempts(t, plan.Caller("web"), 3, 3)
	if overlay.Suspended(plan, []string{"web"}).Caller("web") != plan.Caller("web") {
		t.Error("a caller that is not affected was copied")
	}
}

func TestMidHandover(t *testing.T) {
	plan := fork(t, 3)
	wantAttempts(t, overlay.MidHandover(plan, map[*model.Hop]bool{plan.Caller("web").Hop("api", "*"): true}).Caller("web"), 1, 3)
}

func TestOutdated(t *testing.T) {
	old := fork(t, 3).Caller("web")
	wantAttempts(t, overlay.Outdated(old, overlay.Suspended(fork(t, 2), []string{"api"}).Caller("web")), 1, 2)
	wantAttempts(t, overlay.Outdated(old, fork(t, 5).Caller("web")), 3, 3)
	wantAttempts(t, overlay.Outdated(old, nil), 1, 1)
}

func TestDetachedTranslatesAlike(t *testing.T) {
	result, err := compile.Files(load.Options{Paths: []string{"../../policies/shop"}})
	if err != nil {
		t.Fatal(err)
	}
	for _, caller := range result.Plan.Callers {
		if caller.Service.Proxy == nil {
			continue
		}
		want, got := translate.Static(caller), translate.Static(overlay.Detached(caller))
		if !equal(want.Listeners, got.Listeners) || !equal(want.Clusters, got.Clusters) {
			t.Errorf("%s differs", caller.Service.Name)
		}
	}
}

func equal[M proto.Message](a, b []M) bool {
	return slices.EqualFunc(a, b, func(x, y M) bool { return proto.Equal(x, y) })
}
