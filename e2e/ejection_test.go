package e2e

import (
	"net/http"
	"testing"
)

const threeHosts = `endpoints = ["@one", "@two", "@three"]`

func (p *proxy) ejected() int { return p.stat("cluster.api.outlier_detection.ejections_active") }

// callUntilEjected makes calls until n hosts are out.
func (p *proxy) callUntilEjected(n int) {
	p.t.Helper()
	eventually(p.t, "ejection", func() bool {
		inLanes(1, 10, func(int) reply { return p.get("http://api/") })
		return p.ejected() >= n
	})
}

func TestTheBadHostOfThreeIsEjected(t *testing.T) {
	onEachEnvoy(t, func(t *testing.T, m *mesh) {
		bad := m.backend("one", answer(500))
		m.backend("two", answer(200))
		m.backend("three", answer(200))
		// The dependency sets one limit, and keeps the rest from defaults.
		m.serve(`
			defaults {
				retry_budget { burst = 1 }
				outlier_detection {
					consecutive_failures = 2
					ejection_time        = "1h"
				}
			}
			` + webAndAPI("retry {}\ncircuit_breaker { max_requests = 8 }", threeHosts))
		web := m.proxy("web")
		web.callUntilEjected(1)
		if hits := len(bad.take()); hits < 2 || hits > 4 {
			t.Errorf("the bad host got %d calls before it went, want about 2", hits)
		}
		wantEqual(t, "statuses", inLanes(4, 100, func(int) reply { return web.get("http://api/") }), map[int]int{200: 100})
		bad.wantHits(t, 0)
	})
}

func TestDependencyKeepsTheBudgetOfDefaults(t *testing.T) {
	t.Parallel()
	m := newMesh(t)
	api := m.backend("api", answer(503))
	m.serve("defaults {\nretry_budget { burst = 1 }\n}\n" + webAndAPI("retry {}\ncircuit_breaker { max_requests = 8 }", ""))
	m.proxy("web").get("http://api/").want(t, 503, "budget")
	api.wantHits(t, 2)
}

func TestAtMostHalfOfTheHostsAreEjected(t *testing.T) {
	t.Parallel()
	m := newMesh(t)
	var hosts []*backend
	for _, name := range []string{"one", "two", "three", "four"} {
		hosts = append(hosts, m.backend(name, answer(503)))
	}
	web := m.webCalling(`outlier_detection { ejection_time = "1h" }`, `endpoints = ["@one", "@two", "@three", "@four"]`)
	web.callUntilEjected(2)
	for _, host := range hosts {
		host.take()
	}
	inLanes(1, 100, func(int) reply { return web.get("http://api/") })
	called := 0
	for _, host := range hosts {
		called += min(1, host.hits())
	}
	wantEqual(t, "hosts still called", called, 2)
}

func TestLoneHostServesAsSoonAsItRecovers(t *testing.T) {
	t.Parallel()
	m := newMesh(t)
	api := m.backend("api", answer(503))
	web := m.webCalling("", "")
	inLanes(1, 30, func(int) reply { return web.get("http://api/") })
	api.wantHits(t, 30)
	api.become(answer(200))
	web.get("http://api/").want(t, 200, "")
}

func TestEjectedHostComesBack(t *testing.T) {
	t.Parallel()
	m := newMesh(t)
	api := m.backend("api", answer(503))
	web := m.webCalling("outlier_detection {\nmax_ejected_percent = 100\nejection_time = \"1s\"\n}", "")
	eventually(t, "the host to be ejected", func() bool { return web.get("http://api/").outcome() == "unavailable" })
	api.become(answer(200))
	eventually(t, "the host to return", func() bool { return web.get("http://api/").status == http.StatusOK })
}

func TestErrorsPassedUpEjectNobody(t *testing.T) {
	onEachEnvoy(t, func(t *testing.T, m *mesh) {
		one, two := m.backend("one", answer(503)), m.backend("two", answer(503))
		m.serve(webAndAPI("", `endpoints = ["@one", "@two", "@three", "@four"]`+"\n"+`dependency "db" {}`) + `
			service "db" { endpoints = ["@db"] }`)
		m.backend("four", answer(503))
		web := m.proxy("web")
		web.callUntilEjected(1) // the third host, which refuses connections
		one.take()
		two.take()
		inLanes(1, 100, func(int) reply {
			got := web.get("http://api/")
			got.want(t, 503, "")
			return got
		})
		wantEqual(t, "ejected hosts", web.ejected(), 1)
	})
}

func TestDeadServiceBehindItsProxyIsEjected(t *testing.T) {
	onEachEnvoy(t, func(t *testing.T, m *mesh) {
		m.backend("two", answer(200))
		m.serve(webAndAPI("", `
			endpoints = ["@one", "@two"]
			proxy {
				listen = "@api"
				inbound {
					listen     = "@one"
					forward_to = "@dead"
				}
			}
			dependency "db" {}`) + `
			service "db" { endpoints = ["@db"] }`)
		m.proxy("api")
		web := m.proxy("web")
		eventually(t, "a call to the dead one", func() bool {
			got := web.get("http://api/")
			wantEqual(t, "what the proxies tell each other", got.header.Get("retrymesh-silent"), "")
			return got.outcome() == "unavailable"
		})
		web.callUntilEjected(1)
		wantEqual(t, "statuses", inLanes(1, 30, func(int) reply { return web.get("http://api/") }), map[int]int{200: 30})
	})
}

// The caller allows under half the timeout, but far more than a try.
func TestTryThatTimesOutCountsUnderAShortDeadline(t *testing.T) {
	onEachEnvoy(t, func(t *testing.T, m *mesh) {
		api := m.backend("api", hang)
		web := m.webCalling(`
			retry {
				attempts        = 2
				per_try_timeout = "50ms"
			}
			circuit_breaker { open_after = 1 }
			outlier_detection {
				consecutive_failures = 2
				max_ejected_percent  = 100
			}`, "")
		web.get("http://api/", "retrymesh-timeout: 7000").want(t, 504, "deadline")
		web.get("http://api/", "retrymesh-timeout: 7000").want(t, 503, "breaker")
		eventually(t, "both attempts, and ejection", func() bool { return api.hits() == 2 && web.ejected() == 1 })
	})
}

func TestHealthCheckTakesAHostOutAndBack(t *testing.T) {
	t.Parallel()
	m := newMesh(t)
	sick := m.backend("one", func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/healthz" {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	})
	m.backend("two", answer(200))
	web := m.webCalling("", `
		endpoints = ["@one", "@two"]
		health_check {
			path     = "/healthz"
			interval = "50ms"
		}`)
	callsToSick := func() (n int) {
		inLanes(1, 30, func(int) reply { return web.get("http://api/work") })
		for _, hit := range sick.take() {
			if hit.URL.Path == "/work" {
				n++
			}
		}
		return n
	}
	wantEqual(t, "calls to the sick host", callsToSick(), 0)
	sick.become(answer(204))
	eventually(t, "the host to get calls", func() bool { return callsToSick() > 0 })
}
