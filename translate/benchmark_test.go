package translate

import (
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/retrymesh/retrymesh/internal/analysis"
	"github.com/retrymesh/retrymesh/internal/load"
	"github.com/retrymesh/retrymesh/internal/meshgen"
)

// BenchmarkProxy translates and marshals the config of a service with five dependencies.
func BenchmarkProxy(b *testing.B) {
	caller := analysis.Analyze(load.Load(meshgen.Cyclic(600).Input()).Mesh).Callers[0]
	for b.Loop() {
		for _, message := range Proxy(caller).all() {
			Pack(message)
		}
	}
	config := Proxy(caller)
	for kind, list := range map[string][]proto.Message{
		"listener": messages(config.Listeners), "route": messages(config.Routes), "cluster": messages(config.Clusters), "endpoint": messages(config.Endpoints),
	} {
		b.ReportMetric(float64(len(wire(list))), kind+"-bytes")
	}
}
