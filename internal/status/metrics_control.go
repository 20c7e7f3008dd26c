package status

import (
	"fmt"

	"github.com/retrymesh/retrymesh/internal/ads"
	"github.com/retrymesh/retrymesh/internal/control"
	"github.com/retrymesh/retrymesh/internal/discovery"
)

func (s scrape) policy(state control.State) {
	const reloads = "Changed policies that were taken or refused, the first included."
	s.counter("reloads_total", reloads, float64(state.Reloads), "result", "taken")
	s.counter("reloads_total", reloads, float64(state.FailedReloads), "result", "refused")
	s.gauge("ready", "Whether /readyz succeeds.", oneIf(state.Ready))
	s.gauge("policy_refused", "Whether the files on disk were refused.", oneIf(state.Failure != nil))
	s.gauge("policy_last_good", "Whether the --last-good copy is being served.", oneIf(state.OnLastGood))
	if state.Plan != nil {
		s.gauge("policy_info", "The policy being served.", 1, "version", state.Version)
		s.gauge("policy_loaded_timestamp_seconds", "When it was loaded.", float64(state.LoadedAt.Unix()))
	}
	s.gauge("handovers_pending", "New owners that do not retry yet.", float64(len(state.Handovers)))
	s.gauge("suspend_file_failing", "Whether the suspend file has a fault.", oneIf(state.SuspendError != ""))
	for _, service := range state.Suspended {
		s.gauge("suspended", "Retries to this service are suspended; * is every service.", 1, "callee", service)
	}
}

func (s scrape) proxies(proxies []ads.Proxy, totals ads.Totals) {
	type tally struct {
		connected, stale, rejecting, nativeOnly float64
		reason                                  string
	}
	services := map[string]tally{}
	for _, p := range proxies {
		t := services[p.Service]
		t.connected++
		t.stale += oneIf(p.State != ads.InSync)
		t.rejecting += oneIf(p.State == ads.Rejecting)
		t.nativeOnly += oneIf(p.NativeOnly)
		if p.State == ads.Rejecting && t.reason == "" { // one for each service, or it would be a label for each proxy
			t.reason = fmt.Sprintf("%.200s", oneLine(p.Reason))
		}
		services[p.Service] = t
	}
	for service, t := range services {
		s.gauge("proxies_connected", "The service's proxies that are connected to this replica.", t.connected, "caller", service)
		s.gauge("proxies_stale", "Those that lack the current config: behind or rejecting.", t.stale, "caller", service)
		s.gauge("proxies_rejecting", "Those that rejected the current config.", t.rejecting, "caller", service)
		s.gauge("proxies_native_only", "Those whose Envoy is too old for the scripts.", t.nativeOnly, "caller", service)
		if t.rejecting > 0 {
			s.gauge("rejection_info", "Why one of the service's proxies is rejecting.", 1, "caller", service, "reason", t.reason)
		}
	}
	s.counter("xds_responses_total", "Responses sent to proxies.", float64(totals.Responses))
	s.counter("xds_rejections_total", "Responses that a proxy rejected.", float64(totals.Rejections))
	s.counter("xds_refused_streams_total", "Streams refused for their certificate or their service.", float64(totals.Refusals))
	push := totals.PushTime
	s.histogram("push_duration_seconds", "From a change to a connected proxy's accepting all of it.", push.Count, push.Sum, push.Buckets)
}

func (s scrape) discovery(states []discovery.State) {
	for _, d := range states {
		s.gauge("discovery_loaded", "Whether the service's endpoints have ever been read.", oneIf(d.Loaded), "callee", d.Service)
		s.gauge("discovery_failing", "Whether reading them fails now.", oneIf(d.Error != ""), "callee", d.Service)
		s.gauge("discovery_endpoints", "How many were last read.", float64(d.Endpoints), "callee", d.Service)
	}
}
