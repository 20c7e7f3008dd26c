package e2e

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/retrymesh/retrymesh/envoy"
	"github.com/retrymesh/retrymesh/internal/compile"
	"github.com/retrymesh/retrymesh/model"
)

// The chain under its nearest owner is drilled from policies/provenance. These are the cases that need other policies or services.

// callGraph is services s0, s1 and so on, each with the services that it calls.
type callGraph struct {
	calls      [][]int
	grpc       bool
	retryOwner string
	provenance bool
	extra      map[int]string // goes in each dependency of a service
}

func serviceName(i int) string { return fmt.Sprint("s", i) }

func (g callGraph) policy() string {
	policy := fmt.Sprintf(`
		mesh {
			retry_owner       = %q
			max_amplification = 6
		}
		defaults {
			retry {
				backoff { base = "1ms" }
			}
			retry_budget { enabled = false }
		}`, g.retryOwner)
	for i, callees := range g.calls {
		policy += fmt.Sprintf("\nservice \"s%d\" {\nprovenance = %t\nendpoints = [\"@s%[1]d-app\"]\nproxy { listen = \"@s%[1]d\" }\n", i, g.provenance)
		var calls string
		if g.grpc {
			policy, calls = policy+grpcService+"\n", `calls = ["echo"]`
		}
		for _, callee := range callees {
			policy += fmt.Sprintf("dependency \"s%d\" {\n%s\n%s\n}\n", callee, calls, g.extra[i])
		}
		policy += "}"
	}
	return policy
}

// provenanceMesh is a running callGraph. Requests enter as calls that s0 makes.
type provenanceMesh struct {
	*markingServices
	proxies map[int]*proxy
	entry   []func(context.Context) bool
}

func (m *mesh) startGraph(g callGraph, except ...int) *provenanceMesh {
	m.serve(g.policy())
	p := &provenanceMesh{markingServices: &markingServices{m: m, grpc: g.grpc}, proxies: map[int]*proxy{}}
	p.behave(func(visit) conduct { return conduct{} })
	for i, callees := range g.calls {
		var names []string
		for _, callee := range callees {
			names = append(names, serviceName(callee))
		}
		if len(callees) > 0 {
			p.proxies[i] = m.launch(m.bootstrap(serviceName(i)))
		}
		if i > 0 && !slices.Contains(except, i) {
			p.start(serviceName(i), names...)
		}
	}
	for _, proxy := range p.proxies {
		proxy.ready()
	}
	for _, callee := range g.calls[0] {
		p.entry = append(p.entry, p.caller("s0", serviceName(callee)))
	}
	return p
}

// request sends one request down a chain, and returns whether it was served and the hits at s1 to s4.
func (p *provenanceMesh) request(conducts map[string]func(visit) conduct) (bool, []int) {
	p.behave(func(v visit) conduct {
		if conduct := conducts[v.service]; conduct != nil {
			return conduct(v)
		}
		return conduct{}
	})
	served := p.entry[0](context.Background())
	var hits []int
	for i := 1; i <= 4; i++ {
		hits = append(hits, len(p.visitsTo(serviceName(i))))
	}
	return served, hits
}

type conducts = map[string]func(visit) conduct

func always(c conduct) func(visit) conduct { return func(visit) conduct { return c } }

func once(c conduct) func(visit) conduct {
	return func(v visit) conduct {
		if v.nth > 1 {
			return conduct{}
		}
		return c
	}
}

var (
	fourHops = [][]int{{1}, {2}, {3}, {4}, nil}
	failing  = always(conduct{fail: true})
)

// overEachProtocol runs a test on a chain of four hops, over HTTP and over gRPC.
func overEachProtocol(t *testing.T, g callGraph, test func(*testing.T, *provenanceMesh)) {
	t.Parallel()
	for _, protocol := range []string{"http", "grpc"} {
		t.Run(protocol, func(t *testing.T) {
			onEachEnvoy(t, func(t *testing.T, m *mesh) {
				g := g
				g.calls, g.grpc = fourHops, protocol == "grpc"
				test(t, m.startGraph(g))
			})
		})
	}
}

func (p *provenanceMesh) want(t *testing.T, what string, c conducts, served bool, hits ...int) {
	t.Helper()
	gotServed, gotHits := p.request(c)
	wantEqual(t, what+": served, and hits at each service", fmt.Sprint(gotServed, gotHits), fmt.Sprint(served, hits))
}

func TestProvenanceUnderTheOutermostOwner(t *testing.T) {
	overEachProtocol(t, callGraph{retryOwner: "outermost", provenance: true}, func(t *testing.T, p *provenanceMesh) {
		p.want(t, "the owner leaves a relayed error alone", conducts{"s4": failing}, false, 1, 1, 1, 2)
		// Nothing below may retry an unmarked error, so the chance is passed up, and the next hop takes it.
		p.want(t, "the leaf marks nothing", conducts{"s4": always(conduct{fail: true, mark: new("")})}, false, 1, 1, 2, 2)

		for i, c := range []struct{ mark, reason string }{
			{"", "mark_missing"},
			{"cause=mine", "mark_malformed"},
			{`class=internal, note="cause=own"`, "mark_malformed"},
			{"cause=own,, %", "mark_malformed"},
			{"cause=own, cause=relayed", "mark_contradictory"},
			{"cause=relayed, attempts=2, considered", "mark_contradictory"},
		} {
			stat := "lost_context.callee.s1.reason." + c.reason
			before := p.proxies[0].stat(stat)
			p.want(t, fmt.Sprint("the static plan, in case ", i), conducts{"s1": always(conduct{fail: true, mark: &c.mark})}, false, 3, 0, 0, 0)
			eventually(t, stat, func() bool { return p.proxies[0].stat(stat) == before+1 })
		}
		p.want(t, "unknown members are no fault", conducts{"s1": always(conduct{fail: true, mark: new(`note="a, b";x, cause=relayed;y=1, z`)})}, false, 1, 0, 0, 0)

		for count, reason := range map[string]string{"": "count_missing", "zero": "count_malformed", "-1": "count_malformed"} {
			stat := "lost_context.callee.s2.reason." + reason
			before := p.proxies[1].stat(stat)
			p.want(t, "the count is "+count, conducts{"s1": always(conduct{count: &count}), "s4": failing}, false, 3, 3, 3, 3)
			eventually(t, stat, func() bool { return p.proxies[1].stat(stat) == before+3 })
		}
	})
}

func TestWithoutProvenanceAMiddleServiceIsNotRescued(t *testing.T) {
	overEachProtocol(t, callGraph{retryOwner: "nearest"}, func(t *testing.T, p *provenanceMesh) {
		p.want(t, "a middle service fails once", conducts{"s2": once(conduct{fail: true})}, false, 1, 1, 0, 0)
		wantEqual(t, "the count", p.visitsTo("s2")[0].count, "")
		p.want(t, "marks mean nothing", conducts{"s4": always(conduct{fail: true, notRetryable: true})}, false, 1, 1, 1, 3)
	})
}

func TestSecondChancesSpendTheBudget(t *testing.T) {
	t.Parallel()
	m := newMesh(t)
	budget := "retry_budget {\nenabled = true\npercent = 0\nburst = 1\n}"
	p := m.startGraph(callGraph{calls: fourHops, retryOwner: "nearest", provenance: true, extra: map[int]string{1: budget}})
	p.want(t, "with a token", conducts{"s2": once(conduct{fail: true})}, true, 1, 2, 1, 1)
	// The refusal counts as considered, or the retry would only move up a hop.
	p.want(t, "with none", conducts{"s2": once(conduct{fail: true})}, false, 1, 1, 0, 0)
}

func TestOutsidersCannotForgeOrReadMarks(t *testing.T) {
	onEachEnvoy(t, func(t *testing.T, m *mesh) {
		api := m.backend("api", answer(503, "retrymesh-error", "cause=own"))
		m.serve("mesh { retry_owner = \"explicit\" }\n" + withProxy(webAndAPI("retry {}", "provenance = true"), "edge = true"))
		web := m.proxy("web")
		for _, count := range []string{"other: 1", "retrymesh-retries: 7", "retrymesh-retries: x"} {
			wantEqual(t, "the mark shown", web.get("http://api/", count).header.Get("retrymesh-error"), "")
			hits := api.wantHits(t, 2)
			wantEqual(t, "counts", []string{hits[0].Header.Get("retrymesh-retries"), hits[1].Header.Get("retrymesh-retries")}, []string{"0", "1"})
		}
	})
}

func TestProxyAddsToTheMark(t *testing.T) {
	onEachEnvoy(t, func(t *testing.T, m *mesh) {
		program := m.backend("program", answer(503, "retrymesh-error", "cause=own, class=overload"))
		m.serve("mesh { retry_owner = \"explicit\" }\n" + webAndAPI("retry {}", `provenance = true
			proxy {
				listen = "@api-out"
				inbound {
					listen     = "@api"
					forward_to = "@program"
				}
			}`))
		web := m.proxy("web")
		m.proxy("api")
		mark := func(r reply) string { return r.header.Get("retrymesh-error") }
		wantEqual(t, "retried", mark(web.get("http://api/")), "cause=own, class=overload, attempts=2, considered")
		wantEqual(t, "unsafe", mark(web.post("http://api/", "")), "cause=own, class=overload, attempts=1")
		wantEqual(t, "already retried", mark(web.get("http://api/", "retrymesh-retries: 1")), "cause=own, class=overload, attempts=1")
		wantEqual(t, "never sent", mark(web.get("http://api/", "retrymesh-timeout: 1")), "attempts=0, considered")
		program.become(reset) // which the callee's proxy turns into an unmarked 503
		wantEqual(t, "crashed", mark(web.get("http://api/")), "attempts=2, considered")
		program.become(answer(200))
		wantEqual(t, "served", mark(web.get("http://api/")), "")
	})
}

func startPython(m *mesh, listen, proxy, callee string) {
	var log envoy.Output
	python := exec.Command("python3", "../middleware/python/service.py", m.expand(listen), m.expand(proxy), callee)
	python.Stdout, python.Stderr = &log, &log
	if err := python.Start(); err != nil {
		m.t.Fatal(err)
	}
	m.t.Cleanup(func() {
		_ = python.Process.Kill()
		_ = python.Wait()
	})
	awaitLog(m.t, &log, "listening")
}

func TestPythonServiceKeepsTheContract(t *testing.T) {
	t.Parallel()
	m := newMesh(t)
	p := m.startGraph(callGraph{calls: fourHops, retryOwner: "nearest", provenance: true, extra: map[int]string{2: "retry { attempts = 1 }"}}, 2)
	startPython(m, "@s2-app", "@s2", "s3")

	p.want(t, "it relays", conducts{"s4": failing}, false, 1, 0, 1, 3)
	first, leaf := p.visitsTo("s1")[0], p.visitsTo("s4")[0]
	wantEqual(t, "the request id and the count at the leaf", []string{leaf.id, leaf.count}, []string{first.id, "0"})
	p.want(t, "it passes up a chance that nobody below had", conducts{"s3": once(conduct{fail: true})}, true, 1, 0, 2, 1)
	wantEqual(t, "the count on the retry", p.visitsTo("s4")[0].count, "1")
	p.want(t, "it passes up a ban", conducts{"s3": always(conduct{fail: true, notRetryable: true})}, false, 1, 0, 1, 0)

	api := m.backend("deadline", answer(200))
	startPython(m, "@direct", "@deadline", "below")
	send(http.DefaultClient, "GET", m.expand("http://@direct/"), nil, "retrymesh-timeout: 20000").want(t, 200, "")
	wantTold(t, api.wantHits(t, 1)[0], 1, 20000)
}

func randomGraph(dice *rand.Rand) callGraph {
	const services = 5
	g := callGraph{
		calls: make([][]int, services), grpc: dice.IntN(3) == 0, provenance: true, extra: map[int]string{},
		retryOwner: []string{"nearest", "outermost", "explicit"}[dice.IntN(3)],
	}
	for i := range services {
		for j := i + 1; j < services; j++ {
			if j == i+1 || dice.IntN(4) == 0 {
				g.calls[i] = append(g.calls[i], j)
			}
		}
		g.extra[i] = fmt.Sprintf("retry { attempts = %d }", []int{1, 2, 3, 3}[dice.IntN(4)])
	}
	return g
}

func TestNeitherBoundIsBreachedOnRandomGraphs(t *testing.T) {
	t.Parallel()
	for seed := range uint64(6) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			g, m := randomGraph(rand.New(rand.NewPCG(seed, 0))), newMesh(t)
			p, plan := m.startGraph(g), compile.Text("policy.hcl", m.expand(g.policy())).Plan
			retried := false
			for round := range uint64(60) {
				lossy := round%2 == 1
				p.behave(randomConduct(rand.New(rand.NewPCG(seed, round)), lossy))
				for _, call := range p.entry {
					call(t.Context())
				}
				for _, v := range p.visits {
					tally := pathOf(plan, v.path).Tally()
					bound := map[bool]model.Factor{false: tally.Amplification(), true: tally.IfCountLost()}[lossy]
					if retried = retried || v.nth > 1; model.Factor(v.nth) > bound {
						t.Fatalf("round %d: hit %d by way of %s, where the bound is %d", round, v.nth, v.path, bound)
					}
				}
			}
			if !retried {
				t.Error("nothing was ever retried")
			}
		})
	}
}

// randomConduct fails, crashes and lies at random. If lossy it also drops and garbles the count.
func randomConduct(dice *rand.Rand, lossy bool) func(visit) conduct {
	marks := []*string{nil, nil, new("cause=own"), new("cause=own"), new("cause=own"), new("cause=relayed"), new(""), new("???")}
	counts := []*string{nil, nil, new(""), new("many")}
	leafFails := dice.IntN(4) > 0
	return func(v visit) conduct {
		c := conduct{fail: dice.IntN(8) == 0 || leafFails && v.service == "s4", crash: dice.IntN(8) == 0, mark: marks[dice.IntN(len(marks))]}
		if lossy {
			c.count = counts[dice.IntN(len(counts))]
		}
		return c
	}
}

// pathOf turns "/s1/s3" into the hops from s0 that it names.
func pathOf(plan *model.Plan, text string) (path model.Path) {
	caller := "s0"
	for callee := range strings.SplitSeq(text[1:], "/") {
		for _, link := range plan.Caller(caller).Links {
			if link.Callee.Name == callee {
				path = append(path, link.Hops[0])
			}
		}
		caller = callee
	}
	return path
}

func TestSuspendingStopsSecondChancesToo(t *testing.T) {
	t.Parallel()
	m := newMesh(t)
	api := m.backend("api", answer(503, "retrymesh-error", "cause=own"))
	m.write("mesh { retry_owner = \"explicit\" }\n" + webAndAPI("retry {}"+noBudget, "provenance = true"))
	suspended := filepath.Join(t.TempDir(), "suspended")
	m.startServer(m.dir, "--listen", "@xds", "--http", "@http", "--suspend-file", suspended)
	web := m.proxy("web")
	web.get("http://api/")
	api.wantHits(t, 2)
	if err := os.WriteFile(suspended, []byte("api\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	eventually(t, "retries to stop", func() bool {
		web.get("http://api/")
		return len(api.take()) == 1
	})
}
