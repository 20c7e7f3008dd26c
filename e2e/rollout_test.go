package e2e

import (
	"fmt"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
)

// withExtra is webAndAPI with one more dependency, whose hosts are at @extra.
func withExtra(name, dependency, service string) string {
	return strings.Replace(webAndAPI("", ""), `dependency "api"`, fmt.Sprintf("dependency %q {\n%s\n}\ndependency \"api\"", name, dependency), 1) +
		fmt.Sprintf("\nservice %q {\nendpoints = [\"@extra\"]\n%s\n}", name, service)
}

func TestDependenciesComeAndGoWithRetriesInFlight(t *testing.T) {
	t.Parallel()
	m := newMesh(t)
	m.backend("api", answer(200))
	extra := m.backend("extra", nil)
	web := m.webCalling("", "")
	web.neverFailing()
	clusters := web.stat("cluster_manager.active_clusters")

	const rounds, inFlight = 50, 4
	for round := range rounds {
		name := fmt.Sprint("extra", round) // a name that came back would find its old cluster still there
		awaitStatus := func(want, before int) {
			eventually(t, fmt.Sprint(name, " to answer ", want), func() bool {
				r := web.get("http://" + name + "/probe")
				if r.status != want && r.status != before {
					t.Fatalf("round %d: got %d (%s) between %d and %d", round, r.status, r.body, before, want)
				}
				return r.status == want
			})
		}
		removed := make(chan struct{})
		var arrived, calls sync.WaitGroup
		arrived.Add(inFlight)
		extra.become(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/held" && r.Header.Get("x-envoy-attempt-count") == "1" {
				arrived.Done()
				until(removed, answer(503))(w, r)
			}
		})

		m.write(withExtra(name, "timeout = \"4s\"\nretry {}"+noBudget, ""))
		awaitStatus(http.StatusOK, http.StatusForbidden)
		for range inFlight {
			calls.Go(func() { web.get("http://"+name+"/held").want(t, 200, "") })
		}
		arrived.Wait()
		m.write("# round " + name + "\n" + webAndAPI("", ""))
		awaitStatus(http.StatusForbidden, http.StatusOK)
		close(removed)
		calls.Wait()
	}
	eventually(t, "the old clusters to go", func() bool { return web.stat("cluster_manager.active_clusters") == clusters })
	wantEqual(t, "clusters removed", web.stat("cluster_manager.cluster_removed"), rounds)
	wantEqual(t, "listener updates", web.stat("lds.update_success"), 1)
}

const cronCallingAPI = `
	service "cron" {
		proxy { listen = "@cron" }
		dependency "api" {}
	}`

// updates is how many responses a proxy has had, of any kind.
func (p *proxy) updates() int { return p.stat(".update_success") + p.stat(".update_rejected") }

func TestRejectingProxyKeepsItsLastAcceptedConfig(t *testing.T) {
	onEachEnvoy(t, func(t *testing.T, m *mesh) {
		m.backend("api", echoTimeout)
		squatter := must(net.Listen("tcp", m.address("taken").String()))
		defer squatter.Close()
		policy := func(listen, timeout string) string {
			return strings.Replace(webAndAPI("", "callers { timeout = \""+timeout+"\" }"), "@web", listen, 1) + cronCallingAPI
		}
		m.serve(policy("@web", "7s"))
		web, cron := m.proxy("web"), m.proxy("cron")
		web.mayReject = true
		m.wantStatus(0, "2 proxies in sync")
		load := web.neverFailing()
		cron.neverFailing()

		m.write(policy("@taken", "8s"))
		awaitLog(t, &m.server.log, `msg="proxy rejected its config" service=web node=web kind=listeners`)
		awaitLog(t, &m.server.log, "Address already in use")
		m.wantStatus(1, "rejected by 1 of 2", "rejecting", "Address already in use")
		m.wantSeries(series{`proxies_rejecting{caller="web"}`: 1, `proxies_rejecting{caller="cron"}`: 0, "xds_rejections_total": 1})
		cron.awaitTimeout(8000)
		m.write(policy("@taken", "9s")) // the listener is the same, so it is not worth another try
		cron.awaitTimeout(9000)
		load.goesOn(t)
		wantEqual(t, "rejections", web.stat(".update_rejected"), 1)
		wantEqual(t, "listener updates", web.stat("lds.update_success"), 2) // the first, and back to it
		wantEqual(t, "web's timeout", web.get("http://api/").body, "7000")

		load.stop()
		web.Stop()
		awaitLog(t, &m.server.log, `msg="proxy disconnected" service=web`)
		web = m.proxy("web")
		wantEqual(t, "the restarted proxy's timeout", web.get("http://api/").body, "7000")
		wantEqual(t, "rejections logged", m.server.logged("proxy rejected"), 1)

		squatter.Close()
		m.server.signal(t, syscall.SIGHUP)
		eventually(t, "the new port to serve", func() bool {
			return send(http.DefaultClient, "GET", m.expand("http://@taken/"), nil, "Host: api").body == "9000"
		})
		eventually(t, "the old listener to go", func() bool { return web.stat("listener_manager.listener_removed") == 1 })
	})
}

func TestProxyThatStartsOnABadEditGetsItsLastAcceptedConfig(t *testing.T) {
	t.Parallel()
	m := newMesh(t)
	m.backend("api", echoTimeout)
	web := m.webCalling(`timeout = "7s"`, "")
	m.wantStatus(0, "1 proxy in sync")
	web.Stop()
	m.write(strings.Replace(webAndAPI(`timeout = "8s"`, ""), "@web", "@http", 1))
	eventually(t, "the edit", func() bool { return m.server.logged("policy loaded") == 2 })
	web = m.launch(m.bootstrap("web"))
	web.mayReject = true
	web.awaitTimeout(7000)
	wantEqual(t, "rejections", web.stat(".update_rejected"), 1)
}

func TestRejectedClusterMovesNoRoute(t *testing.T) {
	t.Parallel()
	m := newMesh(t)
	m.backend("api", echoTimeout)
	web := m.webCalling(`timeout = "7s"`, "")
	web.mayReject = true
	m.wantStatus(0, "1 proxy in sync")
	load := web.neverFailing()

	missing := filepath.Join(m.dir, "missing.crt")
	m.write(withExtra("extra", "", fmt.Sprintf("proxied = false\ntls { ca_file = %q }", missing)))
	awaitLog(t, &m.server.log, "kind=clusters")
	load.goesOn(t)
	web.get("http://extra/").want(t, 403, "undeclared")

	m.write(webAndAPI(`timeout = "8s"`, ""))
	web.awaitTimeout(8000)
	wantEqual(t, "rejections", web.stat(".update_rejected"), 1)
}

func TestListenerMovesToAnAddressThatOverlapsItsOwn(t *testing.T) {
	t.Parallel()
	m := newMesh(t)
	m.backend("api", answer(200))
	web := m.webCalling("", "")
	for i, listen := range []string{fmt.Sprint("0.0.0.0:", m.address("web").Port), "@web"} {
		m.write(strings.Replace(webAndAPI("", ""), "@web", listen, 1))
		eventually(t, "the new listener", func() bool { return web.stat("listener_manager.listener_added") == i+2 })
		web.client.CloseIdleConnections()
		eventually(t, "it to serve", func() bool { return web.get("http://api/").status == http.StatusOK })
	}
}

func TestOnlyProxiesWhoseConfigChangedHearAnything(t *testing.T) {
	t.Parallel()
	m := newMesh(t)
	m.backend("api", echoTimeout)
	m.serve(webAndAPI("", "") + cronCallingAPI)
	web, cron := m.proxy("web"), m.proxy("cron")
	webBefore, cronBefore := web.updates(), cron.updates()
	for seconds := 1; seconds <= 3; seconds++ {
		m.write(webAndAPI(fmt.Sprintf(`timeout = "%ds"`, seconds), "") + cronCallingAPI)
		web.awaitTimeout(1000 * seconds)
	}
	wantEqual(t, "web's updates", web.updates()-webBefore, 3)
	wantEqual(t, "cron's updates", cron.updates()-cronBefore, 0)
}
