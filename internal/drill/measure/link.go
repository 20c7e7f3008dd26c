package measure

import (
	"slices"

	"github.com/retrymesh/retrymesh/internal/drill/journal"
	"github.com/retrymesh/retrymesh/internal/drill/scenario"
	"github.com/retrymesh/retrymesh/internal/telemetry"
	"github.com/retrymesh/retrymesh/model"
	"github.com/retrymesh/retrymesh/translate"
)

// Link is one dependency over a whole run, counted twice.
type Link struct {
	Caller  string     `json:"caller"`
	Callee  string     `json:"callee"`
	Stubs   StubCounts `json:"stubs"`
	Proxies struct {
		FirstAttempts     int `json:"first_attempts"`
		Retries           int `json:"retries"`
		Rescued           int `json:"rescued"`
		RefusedRetries    int `json:"refused_retries"`
		AdmissionRefusals int `json:"admission_refusals"`
		Timeouts          int `json:"timeouts"`
	} `json:"proxies"`
}

// StubCounts is what the stubs at both ends of a link counted.
type StubCounts struct {
	Calls          int `json:"calls"`            // given to the proxies
	Arrived        int `json:"arrived"`          // calls of which some attempt reached a stub
	Attempts       int `json:"attempts"`         // that reached a stub
	RefusedOnRetry int `json:"refused_on_retry"` // calls that arrived, and were then refused for capacity
	MayBeLost      int `json:"may_be_lost"`      // further attempts that could have been sent and, for a known reason, not arrived
}

// Sent is the attempts that the proxies say they sent. They count a first attempt that admission refuses, but as a rule not a retry.
func (l Link) Sent() int {
	return l.Proxies.FirstAttempts + l.Proxies.Retries - max(0, l.Proxies.AdmissionRefusals-l.Stubs.RefusedOnRetry)
}

// Links sets the stubs' counts beside those of the proxies, which are by service, replica and callee.
// It leaves out tcp and unproxied callers, of which proxies count nothing.
func (r Run) Links(counts map[string][]map[string]telemetry.Counts) []Link {
	lossy := map[string]bool{}
	for _, service := range r.Work.Services {
		lossy[service.Name] = r.losesAttempts(service, counts[service.Name])
	}
	seen := map[*model.Dependency]StubCounts{}
	for _, call := range r.Journal.Calls {
		if call.Hop != nil {
			seen[call.Hop.Dependency] = seen[call.Hop.Dependency].with(call, lossy[call.Callee.Name])
		}
	}
	links := []Link{}
	for _, hop := range slices.CompactFunc(slices.Clone(r.Work.Hops), func(a, b *model.Hop) bool { return a.Dependency == b.Dependency }) {
		if hop.Caller.Proxy == nil || hop.Callee.Protocol == model.TCP {
			continue
		}
		link := Link{Caller: hop.Caller.Name, Callee: hop.Callee.Name, Stubs: seen[hop.Dependency]}
		for _, replica := range counts[link.Caller] {
			link.add(replica[link.Callee])
		}
		links = append(links, link)
	}
	return links
}

func (l *Link) add(c telemetry.Counts) {
	sum := &l.Proxies
	sum.FirstAttempts += c.FirstAttempts
	sum.Retries += c.Retries
	sum.Rescued += c.RescuedCalls
	sum.AdmissionRefusals += c.AdmissionRefusals
	sum.Timeouts += c.Timeouts
	for _, n := range c.RefusedRetries {
		sum.RefusedRetries += n
	}
}

// losesAttempts reports whether any attempt on a service could vanish, even in a call that is served in the end.
func (r Run) losesAttempts(service *model.Service, counts []map[string]telemetry.Counts) bool {
	cutsConnections := func(f scenario.Fault) bool {
		return f.Service == service.Name && (f.Down || f.Reset && service.Protocol == model.GRPC)
	}
	refusedInbound := func(c map[string]telemetry.Counts) bool { return c[translate.InboundCluster].AdmissionRefusals > 0 }
	return slices.ContainsFunc(r.Work.Scenario.Faults(), cutsConnections) || slices.ContainsFunc(counts, refusedInbound)
}

func (s StubCounts) with(call *journal.Call, lossy bool) StubCounts {
	s.Calls++
	s.Arrived += min(1, len(call.Attempts))
	s.Attempts += len(call.Attempts)
	if len(call.Attempts) > 0 && call.Reply.Outcome == journal.OutcomeCapacity {
		s.RefusedOnRetry++
		// It was counted if it had to wait for a new connection, since Envoy applies its limit
		// only then, or if it was the callee's proxy that refused.
		s.MayBeLost++
	}
	cutShort := !call.Reply.FromStub && !isRefused(call)
	tryMayHaveExpired := call.End-call.Start >= call.Hop.Time.Try/2 // the proxy's timer can be early, by a fifth at most
	if lossy || cutShort || tryMayHaveExpired {
		s.MayBeLost += max(0, call.Hop.MostAttempts()-len(call.Attempts))
	}
	return s
}
