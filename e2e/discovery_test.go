package e2e

import (
	"os"
	"path/filepath"
	"testing"
)

func TestADiscoveryFileMovesCallsByEDSAlone(t *testing.T) {
	t.Parallel()
	m := newMesh(t)
	one, two := m.backend("one", answer(200)), m.backend("two", answer(200))
	file := filepath.Join(m.dir, "api.endpoints")
	m.writeFile(file, "@one\n")
	m.serve(`service "web" {
		proxy { listen = "@web" }
		dependency "api" {}
	}
	service "api" {
		discovery "file" { path = "api.endpoints" }
	}`)
	web := m.proxy("web")
	wantAllAt := func(b *backend) {
		t.Helper()
		b.take()
		wantEqual(t, "statuses", inLanes(2, 20, func(int) reply { return web.get("http://api/") }), map[int]int{200: 20})
		b.wantHits(t, 20)
	}
	otherUpdates := func() int {
		return web.stat("cds.update_attempt") + web.stat("lds.update_attempt") + web.stat("rds.outbound.update_attempt")
	}
	wantAllAt(one)
	before := otherUpdates()

	m.writeFile(file, "@two\n")
	eventually(t, "a call to reach the new host", func() bool {
		web.get("http://api/").want(t, 200, "")
		return two.hits() > 0
	})
	wantAllAt(two)

	m.writeFile(file, "@one\nnonsense\n")
	m.wantStatus(0, "api keeps its last endpoints (1)", "api.endpoints:2")
	wantAllAt(two)
	if err := os.Remove(file); err != nil {
		t.Fatal(err)
	}
	m.wantStatus(0, "no such file")
	m.wantSeries(series{`discovery_failing{callee="api"}`: 1, `discovery_endpoints{callee="api"}`: 1})
	wantAllAt(two)

	m.writeFile(file, "# none\n")
	eventually(t, "calls to find no host", func() bool { return web.get("http://api/").outcome() == "unavailable" })
	wantEqual(t, "updates of clusters, listeners and routes", otherUpdates(), before)
}
