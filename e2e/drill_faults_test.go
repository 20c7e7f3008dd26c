package e2e

import (
	"fmt"
	"testing"

	"github.com/retrymesh/retrymesh/internal/drill/measure"
	"github.com/retrymesh/retrymesh/internal/drill/scenario"
)

const faultsPolicy = `
service "web" {
	dependency "api" {
		calls = ["get"]
		timeout = "20s"
		retry {
			per_try_timeout = "2s"
			on = ["connect-failure", "reset", %s]
		}
		retry_budget { enabled = false }
		outlier_detection { enabled = false }
	}
}
service "api" {
	protocol  = %q
	endpoints = ["127.0.0.1:1", "127.0.0.1:2"]
	route "get" {
		match      = "/shop.Api/Get"
		idempotent = true
	}
}`

// tally is the figures of a hop that do not depend on timing.
type tally struct{ Hits, Served, Retries, Rescued, RefusedRetries, Timeouts int }

func tallyOf(c measure.Calls) tally {
	return tally{c.Attempts, c.Served, c.Retries, c.Rescued, c.RefusedRetries, c.Timeouts}
}

func TestDrillInjectsEachFault(t *testing.T) {
	t.Parallel()
	for protocol, answers := range map[string]struct{ on, retried, final string }{
		"http":  {"503, 504", "status = 503", "status = 404"},
		"http2": {"502, 504", "status = 502", "status = 500"},
		"grpc":  {`"unavailable", "deadline-exceeded"`, `grpc_code = "unavailable"`, `grpc_code = "not-found"`},
	} {
		t.Run(protocol, func(t *testing.T) {
			t.Parallel()
			phases := []struct {
				fault string
				want  tally
			}{
				{answers.retried, tally{Hits: 6, Retries: 4}},
				{answers.final, tally{Hits: 2}},
				{answers.retried + "\nfirst_attempts = 2\nrequests = 1", tally{Hits: 4, Served: 2, Retries: 2, Rescued: 1}},
				{answers.retried + "\nretry_after = \"30s\"", tally{Hits: 2, RefusedRetries: 2}},
				{"reset = true\nfirst_attempts = 1", tally{Hits: 4, Served: 2, Retries: 2, Rescued: 2}},
				{"hang = true\nfirst_attempts = 1\nrequests = 1", tally{Hits: 3, Served: 2, Retries: 1, Rescued: 1}},
				{"down = true", tally{}},
				{`service_time = "30ms"`, tally{Hits: 2, Served: 2}}, // and the hosts are back
			}
			text := `traffic "web" { one_at_a_time = 2 }` + "\n"
			for i, phase := range phases {
				text += fmt.Sprintf("phase \"%d\" {\nfault \"api\" {\n%s\n}\n}\n", i, phase.fault)
			}
			text += `phase "one-dead" {
				traffic "web" { one_at_a_time = 30 }
				fault "api" {
					down  = true
					hosts = 1
				}
			}`
			policy := tempFile(t, "policy.hcl", fmt.Sprintf(faultsPolicy, answers.on, protocol))
			got := newDrill(t, policy, "--scenario", tempFile(t, "faults.drill.hcl", text), "--arms", "policy").passed()["faults"].Arm(scenario.Policy).Phases
			for i, phase := range phases {
				wantEqual(t, phase.fault, tallyOf(got[i].Hops[0].Calls), phase.want)
			}
			if slowed := got[len(phases)-1].Users.ServedLatency.P50; slowed < 30 {
				t.Errorf("a service time of 30ms gave a latency of %s", slowed)
			}
			if dead := tallyOf(got[len(phases)].Hops[0].Calls); dead.Hits != 30 || dead.Served != 30 || dead.Rescued == 0 {
				t.Errorf("with one host of two dead: %+v, want all served and some by a retry", dead)
			}
		})
	}
}

func TestDrillCountsInboundRefusalsAndForwardsTheDeadline(t *testing.T) {
	t.Parallel()
	policy := tempFile(t, "policy.hcl", `
		service "web" {
			dependency "api" { timeout = "10s" }
		}
		service "api" {
			endpoints = ["127.0.0.1:1"]
			reserve   = "1s"
			proxy {
				inbound {
					listen       = "127.0.0.1:1"
					forward_to   = "127.0.0.1:2"
					max_requests = 2
				}
			}
			dependency "db" {}
		}
		service "db" { endpoints = ["127.0.0.1:3"] }`)
	hang := tempFile(t, "hang.drill.hcl", `
		arms = ["policy"]
		traffic "web" {
			at_once = 5
			timeout = "3s"
		}
		phase "hang" {
			fault "db" { hang = true }
		}`)
	total := newDrill(t, policy, "--scenario", hang).passed()["hang"].Arm(scenario.Policy).Total
	api, db := total.Service("api"), total.Service("db")
	wantEqual(t, "api's hits and refusals", []int{api.Attempts, api.AdmissionRefusals}, []int{2, 3})
	wantEqual(t, "timeouts at db", db.Timeouts, 2)
	// The policy allows 9s. It is the user's 3s, less api's reserve, that ends the call before api's own deadline would.
	wantEqual(t, "attempts that api abandoned", api.Abandoned, 0)
}

func TestDrillAccountsForRetriesThatAdmissionRefuses(t *testing.T) {
	onEachEnvoy(t, func(t *testing.T, m *mesh) {
		policy := tempFile(t, "policy.hcl", `
			service "web" {
				dependency "api" {
					retry {}
					retry_budget { enabled = false }
					circuit_breaker { max_requests = 2 }
				}
			}
			service "api" { endpoints = ["127.0.0.1:1"] }`)
		crowded := tempFile(t, "crowded.drill.hcl", `
			arms    = ["policy"]
			max_lag = "1m"
			traffic "web" { rate = 100 }
			phase "crowded" {
				duration = "1s"
				fault "api" {
					status       = 503
					service_time = "50ms"
				}
			}
			# Each retry now waits for a new connection, and is counted before it is refused.
			phase "resets" {
				duration = "500ms"
				fault "api" {
					reset        = true
					service_time = "50ms"
				}
			}`)
		link := newDrill(t, policy, "--scenario", crowded).on(m.envoy).passed()["crowded"].Arm(scenario.Policy).Links[0]
		if link.Stubs.RefusedOnRetry == 0 {
			t.Errorf("no retry was refused: %+v", link)
		}
	})
}

func TestDrillHoldsProvenanceToItsBound(t *testing.T) {
	t.Parallel()
	policy := tempFile(t, "policy.hcl", `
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
			dependency "db" {}
		}
		service "db" {
			endpoints  = ["127.0.0.1:2"]
			provenance = true
		}`)
	resets := tempFile(t, "resets.drill.hcl", `
		arms = ["policy"]
		traffic "web" { one_at_a_time = 2 }
		phase "resets" {
			fault "api" {
				reset          = true
				first_attempts = 1
			}
			fault "db" { status = 503 }
		}`)
	arm := newDrill(t, policy, "--scenario", resets).passed()["resets"].Arm(scenario.Policy)
	db := arm.Total.Service("db")
	wantEqual(t, "db's bound, and its hits from requests that were already retries", []int{int(*db.Bound), db.Attempts}, []int{8, 2})
	wantEqual(t, "what allowed the retry", arm.Trace.Steps[1].AllowedBy, "web's proxy, once, by provenance")
}
