package telemetry

import (
	"maps"
	"regexp"
	"strings"

	dto "github.com/prometheus/client_model/go"

	"github.com/retrymesh/retrymesh/envoy"
	"github.com/retrymesh/retrymesh/translate"
)

// flush is one message from a proxy, by callee.
type flush map[string]*reading

// reading has the figures since the proxy's last flush.
type reading struct {
	figures Figures
	gauges  Gauges
}

// clusterStats are those of Envoy's own statistics that we keep, by what follows "cluster.CALLEE.".
var clusterStats = map[string]func(*reading, *dto.Metric){
	envoy.LatencyStat:            func(r *reading, m *dto.Metric) { r.figures.Latency = latency(m.GetHistogram()) },
	"upstream_rq_5xx":            func(r *reading, m *dto.Metric) { r.figures.ServerErrors = amount(m) },
	"upstream_rq_active":         func(r *reading, m *dto.Metric) { r.gauges.InFlight = amount(m) },
	"upstream_rq_pending_active": func(r *reading, m *dto.Metric) { r.gauges.Waiting = amount(m) },
	"upstream_cx_active":         func(r *reading, m *dto.Metric) { r.gauges.Connections = amount(m) },
	"membership_total":           func(r *reading, m *dto.Metric) { r.gauges.Hosts = amount(m) },
	"membership_healthy":         func(r *reading, m *dto.Metric) { r.gauges.HealthyHosts = amount(m) },
	"ejections_active":           func(r *reading, m *dto.Metric) { r.gauges.EjectedHosts = amount(m) },
}

const (
	// The breaker's gauge is in the call script's scope, whose start differs between Envoy releases.
	breakerScope  = "lua.retrymesh_call."
	breakerSuffix = ".breaker_opened_at"
)

// readFlush keeps what concerns the callees that are known.
func readFlush(families []*dto.MetricFamily, known func(callee string) bool) flush {
	f := flush{}
	of := func(callee string) *reading {
		if f[callee] == nil {
			f[callee] = &reading{gauges: Gauges{Proxies: 1}}
		}
		return f[callee]
	}
	ours := map[string]int{}
	for _, family := range families {
		if len(family.GetMetric()) == 0 {
			continue
		}
		name, metric := family.GetName(), family.GetMetric()[0]
		if callee, stat, ok := clusterStat(name); ok && known(callee) {
			clusterStats[stat](of(callee), metric)
		} else if callee, ok := breakerOf(name); ok && known(callee) && metric.GetGauge().GetValue() > 0 {
			of(callee).gauges.OpenBreakers = 1
		} else if strings.HasPrefix(name, translate.CounterPrefix+".") {
			ours[name] = amount(metric)
		}
	}
	for callee, counts := range ByCallee(ours) {
		if known(callee) {
			dropOddTags(counts.RefusedRetries)
			dropOddTags(counts.StoppedCalls)
			dropOddTags(counts.LostContext)
			of(callee).figures.Counts = counts
		}
	}
	return f
}

// mayKeep reports whether readFlush could have a use for a statistic.
func mayKeep(name string) bool {
	_, _, ofCluster := clusterStat(name)
	return ofCluster || strings.HasSuffix(name, breakerSuffix) || strings.HasPrefix(name, translate.CounterPrefix+".")
}

// clusterStat splits a name from its end, since a callee's may hold dots.
func clusterStat(name string) (callee, stat string, kept bool) {
	rest, ok := strings.CutPrefix(name, "cluster.")
	dot := strings.LastIndexByte(rest, '.')
	if !ok || dot < 0 {
		return "", "", false
	}
	callee, stat = rest[:dot], rest[dot+1:]
	if stat == "ejections_active" {
		callee = strings.TrimSuffix(callee, ".outlier_detection")
	}
	return callee, stat, clusterStats[stat] != nil
}

func breakerOf(name string) (callee string, ok bool) {
	if name, ok = strings.CutSuffix(name, breakerSuffix); ok {
		_, callee, ok = strings.Cut(name, breakerScope)
	}
	return callee, ok
}

var tagSyntax = regexp.MustCompile(`^[a-z_-]{1,32}$`)

func dropOddTags(counts map[string]int) {
	maps.DeleteFunc(counts, func(tag string, _ int) bool { return !tagSyntax.MatchString(tag) })
}

// largestAmount is beyond any true figure in one flush, and far from overflowing a sum.
const largestAmount = 1 << 40

func amount(m *dto.Metric) int {
	return int(plausible(m.GetCounter().GetValue() + m.GetGauge().GetValue()))
}

// plausible keeps one bad number, such as a gauge that has wrapped round, from spoiling a total for good.
func plausible(value float64) float64 {
	if value >= 0 && value <= largestAmount {
		return value
	}
	return 0
}

// latency takes any bounds, in case the bootstrap was edited: a call counts as within the first of ours that it surely is.
func latency(h *dto.Histogram) Latency {
	l := Latency{Count: uint64(plausible(float64(h.GetSampleCount()))), Sum: plausible(h.GetSampleSum())}
	buckets := h.GetBucket()
	var within uint64
	for i, bound := range envoy.LatencyBuckets {
		for ; len(buckets) > 0 && buckets[0].GetUpperBound() <= bound; buckets = buckets[1:] {
			within = min(max(within, buckets[0].GetCumulativeCount()), l.Count)
		}
		l.Within[i] = within
	}
	return l
}
