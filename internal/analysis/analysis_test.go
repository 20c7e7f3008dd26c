package analysis

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/retrymesh/retrymesh/model"
)

// The meshes are the same on every run, unless -rapid.seed or -rapid.checks says otherwise.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "1500", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

func TestAgreesWithTheOracle(t *testing.T) {
	roles := map[model.Role]int{}
	rapid.Check(t, func(t *rapid.T) {
		files := randomPolicy(t)
		t.Log(strings.Join(files, ""))
		plan := planOf(t, files)
		o := newOracle(plan)
		amplification, ifCountLost := o.worst(func(*model.Hop) bool { return true })
		known, enforced := clocks{}, o.those(func(h *model.Hop) bool { return enforcing(h.Caller) && h.Callee.Protocol != model.TCP })
		for hop := range plan.Hops() {
			roles[hop.Role]++
			got := fmt.Sprint(hop.Role.Owns(), hop.Attempts, hop.Cyclic, hop.Amplification, hop.Time.Timeout, hop.Time.Try, hop.Time.Available.Time)
			want := fmt.Sprint(o.owner[hop], o.attempts(hop), o.isBelow(hop, hop), amplification[hop], o.timeout(hop, known), o.try(hop, known), o.available(hop, known))
			if got != want {
				t.Fatalf("%s: owner, attempts, cyclic, amplification, timeout, try and available are\n%s, want\n%s", hop, got, want)
			}
			if p := hop.Provenance; p.SecondChance != o.secondChance(hop) || hop.IfCountLost != ifCountLost[hop] ||
				p.SecondChance && !p.Counts || p.StartsCount != (p.Counts && !o.anyAbove(hop, enforced)) {
				t.Fatalf("%s: provenance is %+v, and the bound with the count lost %s, want %s", hop, p, hop.IfCountLost, ifCountLost[hop])
			}
			if hop.Role == model.OwnerAbove && !o.isBelow(hop, hop.Because) || hop.Because != nil && !o.owner[hop.Because] ||
				hop.Role == model.OwnerBelow && !o.isBelow(hop.Because, hop) {
				t.Fatalf("%s: it is not so that %s", hop, hop.Reason())
			}
		}
		checkPaths(t, plan, o)
	})
	for role := model.NoRetryBlock; role <= model.Designated; role++ {
		if roles[role] == 0 {
			t.Errorf("no random mesh had a hop in role %d", role)
		}
	}
}

func checkPaths(t *rapid.T, plan *model.Plan, o *oracle) {
	for _, path := range slices.Concat(plan.Contested, plan.Amplified, plan.Stacked) {
		for i := 1; i < len(path); i++ {
			if !directlyAbove(path[i-1], path[i]) {
				t.Fatalf("%s is no path", path)
			}
		}
	}
	some := func(test func(*model.Hop) bool) bool { return slices.ContainsFunc(o.hops, test) }
	contested := some(func(h *model.Hop) bool { return o.designated[h] && o.anyAbove(h, o.designated) })
	if contested != (len(plan.Contested) > 0) {
		t.Fatalf("contested paths: %v", plan.Contested)
	}
	if contested {
		return // that error stands for the amplification that it causes
	}

	limit := model.Factor(plan.Mesh.MaxAmplification.Value)
	all, _ := o.worst(func(*model.Hop) bool { return true })
	if some(func(h *model.Hop) bool { return all[h] > limit }) != (len(plan.Amplified) > 0) {
		t.Fatalf("amplified paths: %v", plan.Amplified)
	}
	for _, path := range plan.Amplified {
		if path.Product() <= limit {
			t.Fatalf("%s is within the limit", path)
		}
	}
	if some(o.runaway) {
		return
	}

	// A waiver on one path must hide no other.
	unwaived, _ := o.worst(func(h *model.Hop) bool { return h.Waiver(model.CodeAmplification) == nil })
	reported := slices.ContainsFunc(plan.Amplified, func(p model.Path) bool { return p.Waiver(model.CodeAmplification) == nil })
	if some(func(h *model.Hop) bool { return unwaived[h] > limit }) != reported {
		t.Fatalf("an unwaived path is reported: %t, among %v", reported, plan.Amplified)
	}
	retrying := o.those(func(h *model.Hop) bool { return o.own(h) > 1 || o.secondChance(h) })
	stacked := some(func(h *model.Hop) bool {
		return h.AppAttempts.Or(1) > 1 && (o.anyAbove(h, retrying) || o.anyBelow(h, retrying))
	})
	if stacked != (len(plan.Stacked) > 0) {
		t.Fatalf("stacked paths: %v", plan.Stacked)
	}
}

func TestFileOrderDoesNotMatter(t *testing.T) {
	describe := func(plan *model.Plan) string {
		text := fmt.Sprintln(plan.Contested, plan.Amplified, plan.Stacked)
		for hop := range plan.Hops() {
			text += fmt.Sprintln(hop, hop.Reason(), hop.Amplification, hop.Time.Timeout, hop.Time.Available.Above)
		}
		return text
	}
	rapid.Check(t, func(t *rapid.T) {
		files := randomPolicy(t)
		if a, b := describe(planOf(t, files)), describe(planOf(t, rapid.Permutation(files).Draw(t, "order"))); a != b {
			t.Fatalf("one order gives\n%s\nand another\n%s", a, b)
		}
	})
}

func TestSettingsMergeAttributeByAttribute(t *testing.T) {
	plan := planOf(t, []string{`
		defaults {
			timeout     = "1s"
			min_attempt = "1ms"
			retry {
				attempts       = 2
				max_body_bytes = 1
			}
		}
		service "api" {
			endpoints = ["127.0.0.1:1"]
			route "get" { match = "/get" }
			callers {
				timeout      = "2s"
				idle_timeout = "2m"
				retry { per_try_timeout = "200ms" }
				route "get" {
					timeout = "3s"
					retry {
						attempts        = 3
						per_try_timeout = "300ms"
					}
				}
			}
		}
		service "web" {
			dependency "api" {
				timeout = "4s"
				retry { attempts = 4 }
				route "get" {
					idle_timeout = "off"
					retry { attempts = 5 }
				}
			}
		}`})
	var got []string
	for hop := range plan.Hops() {
		c := hop.Call
		got = append(got, fmt.Sprint(hop.Route.Name, " ", c.Timeout.Value, c.MinAttempt.Value, c.IdleTimeout.Or(-1), c.ConnectTimeout.Value,
			c.Retry.Attempts.Value, c.Retry.PerTryTimeout.Value, c.Retry.MaxBodyBytes.Value, c.Retry.Attempts.At.Line))
	}
	if want := []string{"get 4s 1ms -1ns 1s 5 300ms 1 32", "* 4s 1ms 2m0s 1s 4 200ms 1 29"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
