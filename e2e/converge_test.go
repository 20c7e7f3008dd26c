package e2e

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"syscall"
	"testing"
	"time"
)

// anyEdit is a policy in which every kind of resource may differ from the last, and in which web can always call api.
func anyEdit(m *mesh, random *rand.Rand) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	hosts := func() string {
		return pick(`endpoints = ["@api"]`, `endpoints = ["@api", "@api2"]`, fmt.Sprintf(`endpoints = ["localhost:%d"]`, m.address("api").Port)) +
			pick("", "\nhealth_check { path = \"/\" }")
	}
	return strings.Join([]string{
		`service "web" {`,
		`proxy {`, `listen = "@web"`, pick("", `access_log = "off"`), pick("", "inbound {\nlisten = \"@in\"\nforward_to = \"@api\"\n}"), `}`,
		`dependency "api" {`, pick("", "retry {}"), pick("", `connect_timeout = "5s"`), pick("", `listen = "@own"`, `listen = "@own2"`), `}`,
		pick("", `dependency "extra" {}`), pick("", `dependency "db" { listen = "@db" }`),
		`}`,
		`service "api" {`, hosts(), pick("", `protocol = "http2"`), `}`,
		`service "extra" {`, hosts(), `}`,
		`service "db" {`, `protocol = "tcp"`, `endpoints = ["@api"]`, `}`,
	}, "\n")
}

// Edits come faster than Envoy takes them, so requests and responses cross.
func TestProxyConvergesAfterABurstOfEdits(t *testing.T) {
	onEachEnvoy(t, func(t *testing.T, m *mesh) {
		m.backend("api", answer(200))
		m.backend("api2", answer(200))
		random := rand.New(rand.NewPCG(1, 1))
		m.serve(anyEdit(m, random))
		web := m.proxy("web")
		web.neverFailing()
		for range 8 {
			for range 6 {
				m.write(anyEdit(m, random))
				m.server.signal(t, syscall.SIGHUP)
				time.Sleep(time.Duration(random.IntN(20)) * time.Millisecond)
			}
			if output, code := m.askStatus(m.dir, "--wait", patience.String()); code != 0 {
				t.Fatal(output)
			}
			eventually(t, "nothing to be warming", func() bool {
				return web.stat("cluster_manager.warming_clusters")+web.stat("listener_manager.total_listeners_warming") == 0
			})
		}
	})
}
