package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	bootstrapv3 "github.com/envoyproxy/go-control-plane/envoy/config/bootstrap/v3"
	"google.golang.org/protobuf/encoding/protojson"
	"sigs.k8s.io/yaml"
)

// bareProxy is the least config with which an Envoy passes requests on.
const bareProxy = `
node: {cluster: bare}
admin: {address: {socket_address: {address: 127.0.0.1, port_value: %d}}}
static_resources:
  listeners:
  - address: {socket_address: {address: 127.0.0.1, port_value: %d}}
    filter_chains:
    - filters:
      - name: http
        typed_config:
          "@type": type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
          stat_prefix: bare
          route_config:
            virtual_hosts: [{name: api, domains: ["*"], routes: [{match: {prefix: /}, route: {cluster: api}}]}]
          http_filters:
          - {name: router, typed_config: {"@type": type.googleapis.com/envoy.extensions.filters.http.router.v3.Router}}
  clusters:
  - name: api
    load_assignment:
      cluster_name: api
      endpoints: [{lb_endpoints: [{endpoint: {address: {socket_address: {address: 127.0.0.1, port_value: %d}}}}]}]
`

// BenchmarkProxyCPU gives Envoy's CPU time for a successful request, beside a bare proxy's.
// The two take turns in short rounds, so that both see the same machine; the ratio is the rounds' median.
func BenchmarkProxyCPU(b *testing.B) {
	const rounds, callsInARound, lanes = 15, 2000, 16
	for _, c := range []struct{ name, settings, header string }{
		{"other_hop", "", "other: 1"},
		{"other_hop_with_deadline", "", "retrymesh-timeout: 14000"},
		{"other_hop_with_short_deadline", "", "retrymesh-timeout: 5000"},
		{"owner", "retry {}", "other: 1"},
		{"owner_with_breaker", "retry {}\ncircuit_breaker { open_after = 5 }", "other: 1"},
	} {
		b.Run(c.name, func(b *testing.B) {
			m := newMesh(b)
			api := m.backend("api", answer(200))
			config := &bootstrapv3.Bootstrap{}
			text := fmt.Sprintf(bareProxy, m.address("admin").Port, m.address("bare").Port, m.address("api").Port)
			if err := protojson.Unmarshal(must(yaml.YAMLToJSON([]byte(text))), config); err != nil {
				b.Fatal(err)
			}
			bare, ours := m.launch(config).ready(), m.webCalling(c.settings, "")
			cost := func(p *proxy) float64 {
				before := cpuTime(b, p.PID())
				statuses := inLanes(lanes, callsInARound, func(int) reply { return p.get("http://api/", c.header) })
				wantEqual(b, "statuses", statuses, map[int]int{http.StatusOK: callsInARound})
				api.take()
				return float64(cpuTime(b, p.PID())-before) / callsInARound
			}
			var costs, ratios []float64
			for b.Loop() {
				for range rounds {
					base, full := cost(bare), cost(ours)
					costs, ratios = append(costs, full), append(ratios, full/base)
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(costs), "cpu-ns/request")
			b.ReportMetric(median(ratios), "x-bare")
		})
	}
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// cpuTime sums what Linux's scheduler has given a process's threads.
func cpuTime(t testing.TB, pid int) (total time.Duration) {
	for _, path := range must(filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))) {
		var ran time.Duration
		must(fmt.Sscan(string(must(os.ReadFile(path))), &ran))
		total += ran
	}
	if total == 0 {
		t.Fatal("this benchmark needs Linux's /proc/PID/task/*/schedstat")
	}
	return total
}
