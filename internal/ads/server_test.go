package ads

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"weak"

	discoveryv3 "github.com/envoyproxy/go-control-plane/envoy/service/discovery/v3"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/retrymesh/retrymesh/internal/compile"
	"github.com/retrymesh/retrymesh/internal/load"
	"github.com/retrymesh/retrymesh/internal/meshgen"
)

func TestClientThatStopsReadingHoldsUpNobody(t *testing.T) {
	onBench(t, func(t *testing.T, b *bench) {
		b.serve(callsAPI)
		deaf, web := b.open("web", "deaf"), b.started("web", "1")
		deaf.ask(routes, "outbound")
		const edits = 300
		for i := range edits {
			b.serve(fmt.Sprintf(`dependency "api" { timeout = "%dms" }`, 1000+i))
			web.want("routes api")
			web.ack(routes)
		}
		if sent := b.Totals().Responses; sent >= 2*edits {
			t.Fatalf("%d responses were sent, so the stream never filled", sent)
		}
		b.wantState("1", InSync, "")
		b.wantState("deaf", Behind, "")
		b.wantLagging("deaf")
	})
}

func TestLimits(t *testing.T) {
	onBench(t, func(t *testing.T, b *bench) {
		b.serve(callsAPI)
		large := b.connect("web", strings.Repeat("x", maxMessageBytes))
		large.ask(clusters)
		large.wantEnded(codes.ResourceExhausted)

		b.connect("web", strings.Repeat("x", 10000)).ask(clusters)
		if id := b.Proxies()[0].NodeID; len(id) > longestName+len("…") {
			t.Errorf("kept a node id of %d bytes", len(id))
		}

		streams := discoveryv3.NewAggregatedDiscoveryServiceClient(b.dial())
		for range streamsPerConnection {
			must(streams.StreamAggregatedResources(t.Context()))
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err := streams.StreamAggregatedResources(ctx); status.Code(err) != codes.DeadlineExceeded {
			t.Errorf("one stream too many: got %v", err)
		}
	})
}

func TestEditWakesOnlyTheStreamsThatItChanges(t *testing.T) {
	onBench(t, func(t *testing.T, b *bench) {
		b.serve(callsAPI)
		web, cron := b.started("web", "web"), b.started("cron", "cron")
		offers := map[string]*offer{}
		for _, f := range b.allFeeds() {
			offers[f.service] = f.offer.Load()
		}
		if offers["web"].config.resources[listeners][0] != offers["cron"].config.resources[listeners][0] {
			t.Error("equal listeners are kept twice")
		}
		b.serve(retriesAPI)
		web.want("routes api*")
		cron.want("")
		for _, f := range b.allFeeds() {
			if changed := f.offer.Load() != offers[f.service]; changed != (f.service == "web") {
				t.Errorf("%s has a new offer: %v", f.service, changed)
			}
		}
	})
}

func TestUnchangedServiceIsNotTranslatedAndKeepsNoOldPlan(t *testing.T) {
	onBench(t, func(t *testing.T, b *bench) {
		var cache load.Cache
		in := meshgen.Layered(2).Input()
		old := compile.Again(&cache, in).Plan
		service := weak.Make(old.Mesh.Services[1])
		b.SetPlan(old)
		b.started(meshgen.Name(0), "stays")
		b.SetPlan(compile.Again(&cache, in).Plan)
		synctest.Wait()
		if runtime.GC(); service.Value() != nil || b.Totals().Translations != 1 {
			t.Errorf("after %d translations the old plan has %v", b.Totals().Translations, service.Value())
		}
	})
}

func TestNothingKeepsAnOldPlanOrEveryProxyThatLeft(t *testing.T) {
	onBench(t, func(t *testing.T, b *bench) {
		old := plan(t, retriesAPI)
		service := weak.Make(old.Mesh.Service("api"))
		b.SetPlan(old)
		b.started("cron", "stays")
		for i := range 2 * rememberedProxies {
			b.started("web", fmt.Sprint(i)).leave()
		}
		b.serve(callsDB)
		synctest.Wait()
		if runtime.GC(); service.Value() != nil {
			t.Error("the old plan is still reachable")
		}
		if remembered := len(b.departed[audience{service: "web"}]); remembered != rememberedProxies || len(b.allFeeds()) != 1 {
			t.Errorf("%d proxies and %d feeds are kept", remembered, len(b.allFeeds()))
		}
		time.Sleep(rememberedFor)
		if b.serve(callsDB); len(b.departed) != 0 {
			t.Error("proxies are remembered for ever")
		}
	})
}
