package telemetry

import (
	"errors"
	"fmt"
	"testing"

	metricsv3 "github.com/envoyproxy/go-control-plane/envoy/service/metrics/v3"
	dto "github.com/prometheus/client_model/go"

	"github.com/retrymesh/retrymesh/translate"
)

func flushWith(names ...string) []byte {
	message := &metricsv3.StreamMetricsMessage{Identifier: &metricsv3.StreamMetricsMessage_Identifier{}}
	for _, name := range names {
		message.EnvoyMetrics = append(message.EnvoyMetrics, &dto.MetricFamily{Name: &name, Metric: []*dto.Metric{{Counter: &dto.Counter{Value: new(3.0)}}}})
	}
	return translate.AppendEncoded(nil, message)
}

func anyCallee(string) bool { return true }

func TestUnusedStatisticsAllocateNothing(t *testing.T) {
	allocations := func(names []string) float64 {
		message := flushWith(names...)
		return testing.AllocsPerRun(10, func() {
			if f, err := readFlush(message, anyCallee); err != nil || len(f) != 1 || f["a.pi"].gauges.InFlight != 3 || f["a.pi"].figures.FirstAttempts != 3 {
				t.Fatal("misread", f, err)
			}
		})
	}
	names := []string{firstAttempts, "cluster.a.pi.upstream_rq_active"}
	few := allocations(names)
	for i := range 200 {
		names = append(names, fmt.Sprint("server.uptime", i), fmt.Sprint("cluster.a.pi.upstream_cx_total", i))
	}
	want(t, "allocations", allocations(names), few)
}

func TestFlushThatIsCutShortIsRefused(t *testing.T) {
	whole := flushWith(firstAttempts)
	if _, err := readFlush(whole[:len(whole)-3], anyCallee); !errors.Is(err, errMalformed) {
		t.Errorf("got %v", err)
	}
}

func FuzzNoFlushGivesAWildFigure(f *testing.F) {
	f.Add(flushWith("server.uptime", firstAttempts, "cluster.a.pi.upstream_rq_time"))
	f.Fuzz(func(t *testing.T, message []byte) {
		readings, _ := readFlush(message, anyCallee)
		for _, r := range readings {
			if n, l := r.figures.FirstAttempts, r.figures.Latency; n < 0 || n > largestAmount || l.Within[len(l.Within)-1] > l.Count {
				t.Errorf("read %+v", r)
			}
		}
	})
}
