package ads

import (
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/retrymesh/retrymesh/model"
)

const (
	onTakenPort = `proxy { listen = "127.0.0.1:9000" };`
	callsFound  = `dependency "found" {};`
)

// rejecting returns a proxy that has refused to move to another port, and has been taken back.
func (b *bench) rejecting() *client {
	b.serve(retriesAPI)
	web := b.started("web", "1")
	b.serve(retriesAPI + onTakenPort)
	web.want("listeners 127.0.0.1:15001 127.0.0.1:9000")
	web.request(listeners, "port taken")
	web.want("listeners 127.0.0.1:15001")
	web.ack(listeners)
	return web
}

func TestRejectedVersionIsNotResent(t *testing.T) {
	onBench(t, func(t *testing.T, b *bench) {
		web := b.rejecting()
		web.wantAfter(time.Hour, "")
		if p := b.wantState("1", Rejecting, "port taken"); p.Accepted == "" || p.Accepted == p.Wanted || b.Totals().Rejections != 1 {
			t.Errorf("got %+v and %+v", p, b.Totals())
		}
		b.serve(retriesAPI + onTakenPort + callsDB)
		web.want("")
		b.serve(callsAPI + onTakenPort)
		web.want("routes api")
		web.ack(routes)
		b.wantLagging()

		b.OfferAgain()
		web.want("listeners 127.0.0.1:15001 127.0.0.1:9000")
		web.request(listeners, "port taken")
		web.want("listeners 127.0.0.1:15001")
		web.ack(listeners)

		b.serve(retriesAPI)
		web.want("routes api*")
		web.ack(routes)
		b.wantState("1", InSync, "")
	})
}

func TestRejectedFirstConfigIsNotResent(t *testing.T) {
	onBench(t, func(_ *testing.T, b *bench) {
		b.serve(callsAPI)
		web := b.connect("web", "1")
		web.ask(listeners)
		web.want("listeners 127.0.0.1:15001")
		web.request(listeners, "port taken")
		web.request(listeners, "port taken")
		b.serve(retriesAPI)
		web.wantAfter(time.Hour, "")
		b.wantState("1", Rejecting, "port taken")
		b.OfferAgain()
		web.want("listeners 127.0.0.1:15001")
	})
}

func TestRestartedProxyGetsWhatItLastAccepted(t *testing.T) {
	onBench(t, func(_ *testing.T, b *bench) {
		firstListeners := func(id, want string) {
			web := b.connect("web", id)
			web.ask(listeners)
			web.want("listeners " + want)
			web.leave()
		}
		b.rejecting().leave()
		firstListeners("2", "127.0.0.1:9000")
		time.Sleep(rememberedFor - time.Second)
		firstListeners("1", "127.0.0.1:15001")
		time.Sleep(rememberedFor)
		firstListeners("1", "127.0.0.1:9000")
	})
}

func TestRejectionEndsWhenTheSameVersionIsAccepted(t *testing.T) {
	onBench(t, func(_ *testing.T, b *bench) {
		b.serve(callsAPI)
		b.started("web", "1").leave()
		early := b.connect("web", "1") // its predecessor still has the port
		early.ask(listeners)
		early.take()
		early.request(listeners, "port taken")
		early.want("")
		early.leave()
		b.started("web", "1")
		b.wantState("1", InSync, "")
	})
}

func TestNodeIDsNeedNotBeUnique(t *testing.T) {
	onBench(t, func(_ *testing.T, b *bench) {
		b.rejecting()
		twin := b.connect("web", "1")
		twin.ask(listeners)
		twin.want("listeners 127.0.0.1:9000")
	})
}

// discover gives the service found some hosts. Below zero, its source has not loaded.
func (b *bench) discover() func(hosts int) {
	var count atomic.Int64
	count.Store(-1)
	b.SetLookup(func(*model.Service) (hosts []model.Address, loaded bool) {
		for i := range count.Load() {
			hosts = append(hosts, model.Address{Host: "192.0.2.3", Port: uint16(i + 1)})
		}
		return hosts, count.Load() >= 0
	})
	return func(hosts int) {
		count.Store(int64(hosts))
		b.HostsChanged("found")
	}
}

func TestDiscoverySendsOnlyTheAssignmentThatChanged(t *testing.T) {
	onBench(t, func(_ *testing.T, b *bench) {
		found := b.discover()
		web := b.connect("web", "1")
		web.ask(clusters)
		web.wantAfter(time.Second, "")
		b.serve(callsAPI + callsFound)
		web.want("")
		b.wantState("1", Behind, "the discovery of found")
		cron := b.started("cron", "cron")
		found(1)
		web.want("clusters api found")

		web = b.started("web", "2")
		for _, step := range []struct {
			hosts int
			sent  string
		}{{2, "endpoints found=2"}, {2, ""}, {-1, ""}, {0, "endpoints found=0"}} {
			found(step.hosts)
			if web.want(step.sent); step.sent != "" {
				web.ack(endpoints)
			}
		}
		cron.want("")
	})
}

func TestProxyWaitingForDiscoveryTriesAnotherReplica(t *testing.T) {
	onBench(t, func(_ *testing.T, b *bench) {
		b.discover()
		b.serve(callsFound)
		web := b.connect("web", "1")
		web.ask(clusters)
		web.wantAfter(discoveryPatience, "")
		web.wantEnded(codes.Unavailable)
	})
}

func TestNewDependencyWithDeadDiscoveryStillLetsRetriesStop(t *testing.T) {
	onBench(t, func(_ *testing.T, b *bench) {
		found := b.discover()
		b.serve(retriesAPI)
		web := b.started("web", "1")
		b.serve(retriesAPI + callsFound)
		web.wantAfter(time.Hour, "")
		b.serve(callsAPI + callsFound)
		web.want("routes api")
		web.ack(routes)
		found(1)
		web.want("clusters api found")
	})
}

func TestUnknownServiceIsRefused(t *testing.T) {
	onBench(t, func(_ *testing.T, b *bench) {
		early := b.connect("nobody", "1")
		early.ask(clusters)
		b.serve(retriesAPI)
		early.wantEnded(codes.NotFound)

		web := b.started("web", "2")
		b.serve("proxied = false")
		web.want("routes api")
		b.wantLagging("2")
		web.ack(routes)
		web.wantEnded(codes.NotFound)
	})
}
