package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
)

func (p *proxy) awaitConnected(connected int) {
	p.t.Helper()
	eventually(p.t, "the proxy's stream to open or close", func() bool { return p.stat("control_plane.connected_state") == connected })
}

// discovering is a mesh in which web finds api through a file, and cron calls a service that needs no discovery.
func discovering(timeout string) string {
	return `service "web" {
		proxy { listen = "@web" }
		dependency "api" { timeout = "` + timeout + `" }
	}
	service "api" {
		discovery "file" { path = "api.endpoints" }
	}
	service "cron" {
		proxy { listen = "@cron" }
		dependency "db" {}
	}
	service "db" { endpoints = ["@api"] }`
}

func TestControlPlaneRestartsUnderLoad(t *testing.T) {
	t.Parallel()
	m := newMesh(t)
	m.backend("api", echoTimeout)
	hosts, copies := filepath.Join(m.dir, "api.endpoints"), t.TempDir()
	replace(t, hosts, m.expand("@api"))
	m.write(discovering("5s"))
	m.start("--last-good", copies)
	web := m.proxy("web")
	load := web.neverFailing()
	stop := func(signal os.Signal) {
		m.server.signal(t, signal)
		m.server.exitCode(t)
		web.awaitConnected(0)
		load.goesOn(t)
	}

	stop(syscall.SIGTERM)
	m.write(discovering("6s"))
	m.start("--last-good", copies)
	web.awaitTimeout(6000)

	// A half-written file: without a copy it does not start, and with one it serves that.
	stop(syscall.SIGKILL)
	m.write(discovering("7s")[:60])
	wantEqual(t, "exit code", m.startServer(m.dir, "--listen", "@xds", "--http", "@http").exitCode(t), 1)
	before := web.stat("cds.update_success")
	m.start("--last-good", copies)
	awaitLog(t, &m.server.log, `level=ERROR msg="serving the last good copy`)
	eventually(t, "the copy to be served", func() bool { return web.stat("cds.update_success") > before })
	load.goesOn(t)
	wantEqual(t, "timeout", web.get("http://api/").body, "6000")
	m.write(discovering("7s"))
	web.awaitTimeout(7000)

	// Discovery down: web hears nothing, and cron is served all the same.
	stop(syscall.SIGKILL)
	if err := os.Remove(hosts); err != nil {
		t.Fatal(err)
	}
	m.write(discovering("8s"))
	before = web.updates()
	m.start()
	wantEqual(t, "/healthz", m.probe("/healthz"), http.StatusOK)
	wantEqual(t, "/readyz", m.probe("/readyz"), http.StatusServiceUnavailable)
	awaitLog(t, &m.server.log, `msg="proxy connected" service=web`)
	m.proxy("cron").get("http://db/").want(t, 200, "")
	load.goesOn(t)
	wantEqual(t, "web's updates", web.updates(), before)
	replace(t, hosts, m.expand("@api"))
	web.awaitTimeout(8000)
	eventually(t, "readiness", func() bool { return m.probe("/readyz") == http.StatusOK })
	load.goesOn(t)
	wantEqual(t, "clusters rebuilt", web.stat("cluster_manager.cluster_modified"), 0)
}

func TestProxyMovesToAnotherReplica(t *testing.T) {
	for name, signal := range map[string]syscall.Signal{"killed": syscall.SIGKILL, "frozen": syscall.SIGSTOP} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := newMesh(t)
			m.backend("api", echoTimeout)
			m.write(webAndAPI(`timeout = "5s"`, ""))
			first := m.startServer(m.dir, "--listen", "@one", "--http", "@http-one")
			second := m.startServer(m.dir, "--listen", "@two", "--http", "@http-two")
			awaitLog(t, &first.log, "policy loaded")
			awaitLog(t, &second.log, "policy loaded")
			bootstrap := m.bootstrapFrom("--service", "web", "--xds", "@one", "--xds", "@two")
			bootstrap.StatsFlushInterval = durationpb.New(100 * time.Millisecond) // so that both of its streams are open
			web := m.launch(bootstrap).ready()
			eventually(t, "both streams", func() bool { return web.stat("cluster._xds.upstream_rq_active") == 2 })
			load := web.neverFailing()
			if second.logged("proxy connected") > 0 {
				first, second = second, first
			}

			versions, before := web.versions(), web.stat("lds.update_success")
			first.signal(t, signal)
			lost := time.Now()
			eventually(t, "the other replica to serve it", func() bool { return web.stat("lds.update_success") > before })
			t.Log("moved after", time.Since(lost))
			load.goesOn(t)
			if n := web.stat("cds.update_failure"); n > 1 {
				t.Errorf("it lost %d streams, so it went back to the dead replica", n)
			}
			wantEqual(t, "versions", web.versions(), versions)

			m.write(webAndAPI(`timeout = "6s"`, ""))
			web.awaitTimeout(6000)
			wantEqual(t, "connections to the other replica", second.logged("proxy connected"), 1)
		})
	}
}

// versions are those of each kind of resource that the proxy has.
func (p *proxy) versions() []string {
	page := must(p.Admin(p.t.Context(), "/stats?filter=version_text"))
	found := regexp.MustCompile(`.*"[0-9a-f]{16}"`).FindAllString(page, -1)
	if len(found) != 4 {
		p.t.Fatalf("want four versions in:\n%s", strings.TrimSpace(page))
	}
	return found
}
