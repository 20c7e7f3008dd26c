package handover

import (
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/retrymesh/retrymesh/internal/compile"
	"github.com/retrymesh/retrymesh/model"
)

// The edits are the same on every run, unless -rapid.seed says otherwise.
func TestMain(m *testing.M) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
	m.Run()
}

var epoch = time.Unix(0, 0)

type failer interface {
	Helper()
	Fatal(...any)
}

// run drives a tracker as the control loop does.
type run struct {
	Tracker
	t       failer
	now     time.Time
	again   time.Time
	lagging map[string][]string
}

func newRun(t failer, policy string) *run {
	r := &run{t: t, now: epoch, lagging: map[string][]string{}}
	r.Tracker = Tracker{Lagging: func(service string) []string { return r.lagging[service] }, Log: slog.New(slog.DiscardHandler)}
	r.edit(policy)
	return r
}

func (r *run) edit(policy string) {
	r.t.Helper()
	result := compile.Text("mesh.hcl", strings.ReplaceAll(policy, ";", "\n"))
	if result.Plan == nil {
		r.t.Fatal(result.Findings)
	}
	r.SetPlan(result.Plan, r.now)
	_, r.again = r.Advance(r.now)
}

// pass calls Advance only when it has asked to be.
func (r *run) pass(d time.Duration) {
	end := r.now.Add(d)
	for !r.again.IsZero() && !r.again.After(end) {
		r.now = r.again
		_, r.again = r.Advance(r.now)
	}
	r.now = end
}

func (r *run) wantWaiting(hops ...string) {
	r.t.Helper()
	var got []string
	for hop := range r.Waiting() {
		got = append(got, hop.String())
	}
	if slices.Sort(got); !slices.Equal(got, hops) {
		r.t.Fatal(fmt.Sprintf("at %s, waiting: %q, want %q", r.now.Sub(epoch), got, hops))
	}
}

func (r *run) wantStartAfter(d time.Duration, hop string) {
	r.t.Helper()
	r.pass(d - time.Millisecond)
	r.wantWaiting(hop)
	r.pass(time.Millisecond)
	r.wantWaiting()
}

// chain is a -> b -> c -> d, where only the hop from owner asks.
func chain(owner, timeout string) (policy string) {
	for _, hop := range []string{"ab", "bc", "cd"} {
		retry := ""
		if hop[:1] == owner {
			retry = "retry {}"
		}
		policy += fmt.Sprintf(`service %q {;endpoints = ["192.0.2.1:80"];dependency %q {;%s;};};`, hop[:1], hop[1:], retry)
	}
	return policy + fmt.Sprintf(`service "d" { endpoints = ["192.0.2.1:80"] };defaults { timeout = %q };`, timeout)
}

func TestOwnerBelowWaitsForCallsInFlightAbove(t *testing.T) {
	r := newRun(t, chain("a", "15s"))
	r.wantWaiting()
	r.lagging["a"] = []string{"a-1", "a-2", "a-3", "a-4", "a-5"}
	r.edit(chain("c", "15s"))
	want := Pending{
		Hop: "c -> d", From: []string{"a -> b"}, WaitingFor: "a's proxies to acknowledge: a-1, a-2, a-3 and 2 more",
		Since: epoch, Until: epoch.Add(45250 * time.Millisecond),
	}
	if diff := cmp.Diff([]Pending{want}, r.Pending()); diff != "" {
		t.Error(diff)
	}

	r.pass(2*time.Second - time.Millisecond)
	r.lagging["a"] = nil
	r.pass(time.Millisecond)
	want.WaitingFor, want.Until = "calls in flight on a -> b to end", epoch.Add(17250*time.Millisecond)
	if diff := cmp.Diff([]Pending{want}, r.Pending()); diff != "" {
		t.Error(diff)
	}
	r.wantStartAfter(15250*time.Millisecond, "c -> d")
	if !r.again.IsZero() {
		t.Error("it asks to be called with nothing to do")
	}
}

func TestOwnerAboveWaitsOnlyForTheAcknowledgement(t *testing.T) {
	r := newRun(t, chain("c", "15s"))
	r.edit(chain("a", "15s"))
	r.wantStartAfter(250*time.Millisecond, "a -> b")
}

func TestStuckProxyDelaysForABoundedTime(t *testing.T) {
	r := newRun(t, chain("c", "15s"))
	r.lagging["c"] = []string{"stuck"}
	r.edit(chain("a", "15s"))
	r.wantStartAfter(30250*time.Millisecond, "a -> b")
}

func TestRestartedServerWaitsForProxiesToComeBack(t *testing.T) {
	r := newRun(t, chain("a", "15s"))
	r.Resume(r.plan, r.now)
	r.edit(chain("c", "15s"))
	r.wantStartAfter(18250*time.Millisecond, "c -> d")
}

func TestWaitSpansEdits(t *testing.T) {
	for name, edits := range map[string][]string{
		"by way of no owner":      {chain("", "15s"), chain("c", "15s")},
		"by way of another owner": {chain("b", "15s"), chain("c", "15s")},
		"a shorter timeout first": {chain("a", "1s"), chain("c", "1s")},
		"an unrelated edit":       {chain("c", "15s"), chain("c", "10s")},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRun(t, chain("a", "15s"))
			r.edit(edits[0])
			r.pass(5 * time.Second)
			r.edit(edits[1])
			r.wantStartAfter(10250*time.Millisecond, "c -> d")
		})
	}
}

func TestRevertedMoveNeedsNoWait(t *testing.T) {
	r := newRun(t, chain("a", "15s"))
	r.edit(chain("c", "15s"))
	r.edit(chain("a", "15s"))
	r.wantWaiting()
}

func TestOnlyOwnersOnTheOldOwnersPathsWait(t *testing.T) {
	mesh := func(top, bottom string) string {
		return `service "web" {;` + top + `;}
			service "api" {
				endpoints = ["192.0.2.1:80"]
				route "read" { match = "/read" }
				route "watch" {;match = "/watch";streaming = true;}
				dependency "cache" {;during = ["read"];` + bottom + `;}
				dependency "queue" {;during = ["watch"];` + bottom + `;}
			}
			service "cache" { endpoints = ["192.0.2.1:80"] }
			service "queue" { endpoints = ["192.0.2.1:80"] }`
	}
	calling := func(route, retry string) string {
		return `dependency "api" {;calls = ["` + route + `"];` + retry + `;}`
	}

	r := newRun(t, mesh(calling("read", "retry {}"), ""))
	r.edit(mesh(calling("read", ""), "retry {}"))
	r.wantStartAfter(15250*time.Millisecond, "api -> cache")

	r = newRun(t, mesh(calling("watch", "retry {}"), ""))
	r.edit(mesh(calling("watch", ""), "retry {}"))
	r.wantStartAfter(60250*time.Millisecond, "api -> queue")

	// With the old owner gone from the plan, nothing says where its calls went.
	r = newRun(t, mesh(calling("read", "retry {}"), ""))
	r.edit(mesh("", "retry {}"))
	r.wantWaiting("api -> cache", "api -> queue")
}

// Whatever the edits, a hop never retries while a call with retries may be in flight above it.
func TestNoPathEverHasTwoOwners(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := newRun(t, chain("", "1s"))
		busyUntil := map[string]time.Time{}
		for range 20 {
			r.edit(chain(rapid.SampledFrom([]string{"", "a", "b", "c"}).Draw(t, "owner"), rapid.SampledFrom([]string{"1s", "3s"}).Draw(t, "timeout")))
			for range rapid.IntRange(1, 40).Draw(t, "ticks") {
				r.pass(100 * time.Millisecond)
				for _, hop := range r.retrying() {
					for caller, until := range busyUntil {
						if caller < hop.Caller.Name && r.now.Before(until) {
							t.Fatalf("%s retries while %s's calls are in flight", hop, caller)
						}
					}
					busyUntil[hop.Caller.Name] = later(busyUntil[hop.Caller.Name], r.now.Add(hop.Time.Timeout))
				}
			}
		}
		r.pass(3250 * time.Millisecond)
		r.wantWaiting()
	})
}

func (r *run) retrying() (hops []*model.Hop) {
	for hop := range r.plan.Hops() {
		if hop.Retries() && !r.Waiting()[hop] {
			hops = append(hops, hop)
		}
	}
	return hops
}
