package e2e

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestServeAcceptsExactlyWhatValidateDoes(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		files map[string]string
		code  int
		says  []string
	}{
		"faults": {code: 1, says: []string{"unknown-block", "unknown-attribute", "unknown-service", "team/bad.hcl:1"}, files: map[string]string{
			"a.hcl":        "servce \"a\" {}\nservice \"b\" {\n  colour = \"http\"\n}\nservice \"c\" {\n  dependency \"nobody\" {}\n}\n",
			"team/bad.hcl": "service {{\n",
		}},
		"no files": {code: 1, says: []string{"no-policy"}},
		"two owners": {code: 1, says: []string{"multiple-owners"}, files: map[string]string{
			"a.hcl": strings.ReplaceAll(chain("nearest", "1s"), `" {}`, "\" {\nretry { owner = true }\n}"),
		}},
		"a warning": {says: []string{"ambiguous-route"}, files: map[string]string{
			"a.hcl": webAndAPI("", "route \"x\" { match = \"/a/{x}\" }\nroute \"y\" { match = \"/{y}/b\" }"),
		}},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMesh(t)
			for name, text := range c.files {
				path := filepath.Join(m.dir, name)
				if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
					t.Fatal(err)
				}
				replace(t, path, m.expand(text))
			}
			validate := exec.Command(xdsBinary, "validate", m.dir)
			report, _ := validate.Output()
			wantEqual(t, "validate's exit code", validate.ProcessState.ExitCode(), c.code)

			served := m.startServer(m.dir, "--listen", "@xds", "--http", "@http")
			if c.code == 0 {
				awaitLog(t, &served.log, "policy loaded")
			} else {
				wantEqual(t, "serve's exit code", served.exitCode(t), c.code)
				wantEqual(t, "serve's report", served.log.String(), string(report))
			}
			for _, text := range c.says {
				awaitLog(t, &served.log, text)
			}
		})
	}
}

func TestBadEditKeepsTheLastGoodPolicy(t *testing.T) {
	t.Parallel()
	m := newMesh(t)
	m.backend("api", echoTimeout)
	web := m.webCalling(`timeout = "7s"`, "")
	load := web.neverFailing()

	m.write(webAndAPI("timeout = \"8s\"\nretyr {}", ""))
	awaitLog(t, &m.server.log, `policy.hcl:5 code=unknown-block`)
	load.goesOn(t)
	wantEqual(t, "timeout", web.get("http://api/").body, "7000")
	wantEqual(t, "/readyz", m.probe("/readyz"), http.StatusOK)

	load.stop()
	web.Stop()
	web = m.proxy("web")
	wantEqual(t, "a new proxy's timeout", web.get("http://api/").body, "7000")
	m.write(webAndAPI(`timeout = "9s"`, ""))
	web.awaitTimeout(9000)
}

func TestClusterEditsGoLive(t *testing.T) {
	onEachEnvoy(t, func(t *testing.T, m *mesh) {
		m.backend("api", answer(200))
		limit := func(n int) string { return fmt.Sprintf("circuit_breaker { max_requests = %d }", n) }
		web := m.webCalling(limit(100), "")
		load := web.neverFailing()
		for _, n := range []int{200, 300} {
			edited := time.Now()
			m.write(webAndAPI(limit(n), ""))
			eventually(t, "the new limit", func() bool { // the page lists only clusters that have warmed
				return strings.Contains(must(web.Admin(t.Context(), "/clusters")), fmt.Sprint("api::default_priority::max_requests::", n))
			})
			t.Log("live after", time.Since(edited))
			wantEqual(t, "warming clusters", web.stat("cluster_manager.warming_clusters"), 0)
			load.goesOn(t)
		}
		wantEqual(t, "listener updates", web.stat("lds.update_success"), 1)
		wantEqual(t, "route updates", web.stat("outbound.update_success"), 1)
	})
}

func TestProbesAndSignals(t *testing.T) {
	t.Parallel()
	m := newMesh(t)
	m.backend("api", answer(200))
	load := m.webCalling("", "").neverFailing()
	wantEqual(t, "/healthz", m.probe("/healthz"), http.StatusOK)
	for _, path := range []string{"/", "/healthz", "/readyz", "/metrics"} {
		for _, method := range []string{"POST", "PUT", "PATCH", "DELETE"} {
			if status := send(http.DefaultClient, method, m.expand("http://@http")+path, nil).status; status != 404 && status != 405 {
				t.Errorf("%s %s: got %d from a port that is read-only", method, path, status)
			}
		}
	}

	m.server.signal(t, syscall.SIGHUP)
	eventually(t, "a forced reload", func() bool { return m.server.logged("policy loaded") == 2 })

	m.server.signal(t, syscall.SIGTERM)
	wantEqual(t, "exit code", m.server.exitCode(t), 0)
	wantEqual(t, "errors logged", m.server.logged("level=ERROR"), 0)
	load.goesOn(t)
}

func TestProxyOfAnUnknownServiceIsToldSo(t *testing.T) {
	t.Parallel()
	m := newMesh(t)
	api := m.backend("api", answer(503))
	m.serve(webAndAPI("", ""))
	cron := m.launch(m.bootstrap("cron"))
	awaitLog(t, &cron.Log, `the policy has no service "cron"`)
	eventually(t, "it to ask again", func() bool { return cron.stat("cds.update_failure") > 1 })
	wantEqual(t, "refusals logged", m.server.logged(`msg="proxy refused" service=cron node=cron`), 1)
	m.wantStatus(0, "A proxy is being turned away.", `the policy has no service "cron"`)

	m.write(`service "cron" {
		proxy { listen = "@cron" }
		dependency "api" {
			retry {}` + noBudget + `
		}
	}
	` + webAndAPI("", ""))
	cron.ready().awaitAttempts("http://api/", api, 3)

	// Taken out of the policy, it goes on routing, but is nobody's owner.
	m.write(webAndAPI("", ""))
	cron.awaitAttempts("http://api/", api, 1)
	eventually(t, "it to be sent away", func() bool { return cron.stat("control_plane.connected_state") == 0 })
}
