package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	metricsv3 "github.com/envoyproxy/go-control-plane/envoy/config/metrics/v3"
	matcherv3 "github.com/envoyproxy/go-control-plane/envoy/type/matcher/v3"
	"google.golang.org/protobuf/types/known/durationpb"
)

// BenchmarkFlush measures the bytes in one flush of a proxy that has retried a call
// to each of its dependencies, and the control plane's CPU time for it.
func BenchmarkFlush(b *testing.B) {
	for _, n := range []int{5, 50, 500} {
		b.Run(fmt.Sprint(n, ",shipped"), func(b *testing.B) { measureFlush(b, n, nil) })
		b.Run(fmt.Sprint(n, ",matcher"), func(b *testing.B) { measureFlush(b, n, leanStats()) })
	}
}

// leanStats is the stats_matcher in docs/monitoring.md, and the statistic that the benchmark reads.
func leanStats() *metricsv3.StatsMatcher {
	var kept matcherv3.ListStringMatcher
	for _, part := range []string{
		"retrymesh", "lua", "_active", "membership_total", "membership_healthy", "upstream_rq_time", "upstream_rq_5xx", "_xds.upstream_cx_tx_bytes_total",
	} {
		kept.Patterns = append(kept.Patterns, &matcherv3.StringMatcher{MatchPattern: &matcherv3.StringMatcher_Contains{Contains: part}})
	}
	return &metricsv3.StatsMatcher{StatsMatcher: &metricsv3.StatsMatcher_InclusionList{InclusionList: &kept}}
}

func measureFlush(b *testing.B, n int, matcher *metricsv3.StatsMatcher) {
	const interval, flushes = time.Second, 4
	m := newMesh(b)
	m.backend("api", failFirst(1, answer(503)))
	var dependencies, callees strings.Builder
	for i := range n {
		fmt.Fprintf(&dependencies, "dependency \"service-%03d\" {\nretry {}\n}\n", i)
		fmt.Fprintf(&callees, "service \"service-%03d\" { endpoints = [\"@api\"] }\n", i)
	}
	m.serve("service \"web\" {\nproxy { listen = \"@web\" }\n" + dependencies.String() + "}\n" + callees.String())
	bootstrap := m.bootstrap("web")
	bootstrap.StatsFlushInterval, bootstrap.StatsConfig.StatsMatcher = durationpb.New(interval), matcher
	web := m.launch(bootstrap).ready()
	inLanes(10, n, func(i int) reply { return web.get(fmt.Sprintf("http://service-%03d/", i)) })
	m.wantSeries(series{fmt.Sprintf(`retries_total{callee="service-%03d",caller="web"}`, n-1): 1})
	time.Sleep(interval / 2) // so that no flush is at an edge of the time measured

	sent := func() int { return web.stat("_xds.upstream_cx_tx_bytes_total") }
	server := m.server.command.Process.Pid
	bytes, cpu := sent(), cpuTime(b, server)
	for b.Loop() {
		time.Sleep(flushes * interval)
	}
	count := float64(flushes * b.N)
	b.ReportMetric(float64((cpuTime(b, server)-cpu).Microseconds())/count, "server-µs/flush")
	b.ReportMetric(float64(sent()-bytes)/1000/count, "kB/flush")
	b.ReportMetric(0, "ns/op")
}
