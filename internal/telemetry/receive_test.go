package telemetry

import (
	"slices"
	"testing"

	metricsv3 "github.com/envoyproxy/go-control-plane/envoy/service/metrics/v3"
	dto "github.com/prometheus/client_model/go"
	"google.golang.org/protobuf/proto"
)

func wireWith(t testing.TB, names ...string) []byte {
	message := &metricsv3.StreamMetricsMessage{Identifier: &metricsv3.StreamMetricsMessage_Identifier{}}
	for _, name := range names {
		message.EnvoyMetrics = append(message.EnvoyMetrics, &dto.MetricFamily{Name: &name, Metric: []*dto.Metric{{Counter: &dto.Counter{Value: new(3.0)}}}})
	}
	wire, err := proto.Marshal(message)
	if err != nil {
		t.Fatal(err)
	}
	return wire
}

func TestOnlyUnusedStatisticsAreDropped(t *testing.T) {
	all := wireWith(t, "server.uptime", firstAttempts, "cluster.a.pi.upstream_cx_total", "cluster.a.pi.upstream_rq_active")
	want(t, "wire", dropUnused(all), wireWith(t, firstAttempts, "cluster.a.pi.upstream_rq_active"))
}

func FuzzDroppingKeepsAMessageValid(f *testing.F) {
	whole := wireWith(f, "server.uptime", firstAttempts)
	f.Add(whole)
	f.Add(whole[:len(whole)-3])
	f.Fuzz(func(t *testing.T, wire []byte) {
		var before, after metricsv3.StreamMetricsMessage
		valid := proto.Unmarshal(wire, &before) == nil
		if err := proto.Unmarshal(dropUnused(slices.Clone(wire)), &after); valid && (err != nil || !proto.Equal(before.Identifier, after.Identifier)) {
			t.Errorf("%v became %v, %v", &before, &after, err)
		}
		readFlush(after.EnvoyMetrics, func(string) bool { return true })
	})
}
