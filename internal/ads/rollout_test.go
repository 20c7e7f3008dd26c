package ads

import (
	"testing"
	"time"
)

const (
	callsAPI   = `dependency "api" {};`
	retriesAPI = `dependency "api" {;retry {};};`
	callsDB    = `dependency "db" {};`
)

func TestMakeBeforeBreak(t *testing.T) {
	for dependency, linger := range map[string]time.Duration{
		callsAPI:                                16 * time.Second,
		`dependency "api" { timeout = "20m" }`:  20*time.Minute + time.Second,
		callsAPI + `proxy { mode = "observe" }`: 5*time.Minute + time.Second,
	} {
		onBench(t, func(t *testing.T, b *bench) {
			b.serve(dependency)
			web := b.started("web", "1")
			b.serve(callsDB)
			kept := web.take()
			web.ask(endpoints, "api", "db")
			web.want("endpoints api=1 db=1")
			web.ack(endpoints)
			web.wantAfter(time.Minute, "") // the cluster warms, and no route may name it
			b.wantState("1", Behind, "clusters")
			web.ack(clusters)
			web.want("routes db")
			web.wantAfter(time.Minute, "") // the old routes may still be in use
			web.ack(routes)
			b.wantState("1", InSync, "")
			web.wantAfter(linger, "clusters db")
			web.ack(clusters)
			if want := "clusters api db"; kept != want && kept != "clusters _undeclared api db" {
				t.Errorf("got %q, want %q", kept, want)
			}
			if pushes := b.Totals().PushTime; pushes.Count != 1 || pushes.Sum != 120 || pushes.Buckets[30] != 0 {
				t.Errorf("push times: %+v", pushes)
			}
		})
	}
}

func TestClusterThatComesBackIsNotRemoved(t *testing.T) {
	onBench(t, func(_ *testing.T, b *bench) {
		b.serve(callsAPI + callsDB)
		web := b.started("web", "1")
		b.serve(callsAPI)
		web.want("routes api")
		web.ack(routes)
		time.Sleep(10 * time.Second)
		b.serve(callsAPI + callsDB)
		web.want("routes api db")
		web.ack(routes)
		web.wantAfter(time.Hour, "")
	})
}

func TestOldListenerGoesOnlyOnceTheNewOneServes(t *testing.T) {
	onBench(t, func(_ *testing.T, b *bench) {
		b.serve(callsAPI)
		web := b.started("web", "1")
		b.serve(callsAPI + `proxy { listen = "127.0.0.1:9000" }`)
		web.want("listeners 127.0.0.1:15001 127.0.0.1:9000")
		web.ack(listeners)
		web.want("listeners 127.0.0.1:9000")
		web.ack(listeners)

		b.serve(callsAPI + `proxy { listen = "0.0.0.0:9000" }`) // the two cannot both be bound
		web.want("listeners")
		web.ack(listeners)
		web.wantAfter(portRelease, "listeners 0.0.0.0:9000")
		web.ack(listeners)
		b.wantState("1", InSync, "")
	})
}

func TestChangedClusterIsGivenItsEndpointsAgain(t *testing.T) {
	onBench(t, func(_ *testing.T, b *bench) {
		b.serve(callsAPI + callsDB)
		web := b.started("web", "1")
		b.serve(`dependency "api" { connect_timeout = "2s" };` + callsDB)
		web.want("clusters api db")
		web.ack(endpoints)
		web.want("endpoints api=1 db=1")
		web.ack(endpoints, clusters)
		web.want("")
	})
}

func TestRetriesStopWhileAClusterWarms(t *testing.T) {
	onBench(t, func(_ *testing.T, b *bench) {
		b.serve(retriesAPI)
		web := b.started("web", "1")
		b.serve(callsAPI + callsDB)
		web.want("clusters api db; routes api")
		b.wantLagging("1")
		web.ack(routes)
		b.wantLagging()
	})
}

func TestReconnectingProxyKeepsItsOldClusters(t *testing.T) {
	onBench(t, func(_ *testing.T, b *bench) {
		b.serve(retriesAPI)
		old := b.started("web", "1")
		old.leave()
		b.serve(callsDB)
		web := b.connect("web", "1")
		web.version, web.names = old.version, old.names
		web.ack(clusters, endpoints, listeners, routes)
		web.want("clusters api db; endpoints api=1; routes api")
		b.wantLagging("1")
	})
}

func TestProxyWarmingAForgottenClusterIsFreed(t *testing.T) {
	onBench(t, func(_ *testing.T, b *bench) {
		b.serve(callsAPI)
		web := b.connect("web", "1")
		web.ask(endpoints, "api", "gone")
		web.want("endpoints api=1 gone=0")

		// One that is not warming may still be using that cluster's hosts.
		web = b.connect("web", "2")
		web.ask(clusters)
		web.ask(endpoints, "api", "gone")
		web.want("clusters api; endpoints api=1")
	})
}
