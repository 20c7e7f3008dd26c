package ads

import (
	"log/slog"
	"testing"

	"github.com/retrymesh/retrymesh/internal/compile"
	"github.com/retrymesh/retrymesh/internal/meshgen"
	"github.com/retrymesh/retrymesh/internal/overlay"
)

// Each operation is one change to a mesh of 1,000 services that all have a proxy connected, up to waking their streams.
func BenchmarkSetPlan(b *testing.B) {
	input := meshgen.Layered(1000).Input()
	plan, reloaded := compile.Input(input).Plan, compile.Input(input).Plan
	server := NewServer(slog.New(slog.DiscardHandler))
	server.SetPlan(plan)
	for _, caller := range plan.Callers {
		server.join(&stream{audience: audience{service: caller.Service.Name}})
	}
	for _, change := range []struct {
		name string
		make func()
	}{
		{"reload", func() { server.SetPlan(reloaded) }},
		{"suspend all", func() { server.SetPlan(overlay.Suspended(plan, []string{overlay.Everything})) }},
	} {
		b.Run(change.name, func(b *testing.B) {
			for b.Loop() {
				change.make()
				b.StopTimer()
				server.SetPlan(plan)
				b.StartTimer()
			}
		})
	}
}
