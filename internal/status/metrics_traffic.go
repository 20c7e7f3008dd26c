package status

import (
	"slices"

	"github.com/retrymesh/retrymesh/envoy"
	"github.com/retrymesh/retrymesh/internal/telemetry"
	"github.com/retrymesh/retrymesh/model"
)

// exportedBuckets are fewer than envoy.LatencyBuckets, since each is a series for every dependency.
var exportedBuckets = []float64{1, 5, 10, 25, 50, 100, 250, 500, 1000, 2500, 5000, 15_000, 60_000}

func (s scrape) traffic(t *telemetry.Traffic) {
	labels := []string{"caller", t.Caller, "callee", t.Callee}
	counter := func(name, help string, value int, more ...string) {
		s.counter(name, help, float64(value), slices.Concat(labels, more)...)
	}
	gauge := func(name, help string, value int) { s.gauge(name, help, float64(value), labels...) }

	total := &t.Total
	counter("first_attempts_total", "Calls that were attempted.", total.FirstAttempts)
	counter("retries_total", "Attempts after the first.", total.Retries)
	counter("rescued_calls_total", "Calls that succeeded on a retry.", total.RescuedCalls)
	counter("admission_refusals_total", "Calls refused by a limit on requests or connections.", total.AdmissionRefusals)
	counter("timeouts_total", "Calls that ran out of time.", total.Timeouts)
	counter("server_errors_total", "Calls whose last attempt ended in an HTTP 5xx.", total.ServerErrors)
	counter("undeclared_calls_total", "Calls to a route or a host that the policy does not declare.", total.UndeclaredCalls)
	counter("oversize_requests_total", "Calls too large to keep for a retry.", total.OversizeRequests)
	for reason, n := range total.RefusedRetries {
		counter("refused_retries_total", "Retries that were wanted and not made.", n, "reason", reason)
	}
	for outcome, n := range total.StoppedCalls {
		counter("stopped_calls_total", "Failed calls, by their retrymesh-outcome.", n, "outcome", outcome)
	}
	for reason, n := range total.LostContext {
		counter("lost_context_total", "Calls on which provenance's count or mark was missing or unusable.", n, "reason", reason)
	}

	buckets := make(map[float64]uint64, len(exportedBuckets))
	for i, ms := range envoy.LatencyBuckets {
		if slices.Contains(exportedBuckets, ms) {
			buckets[ms/1000] = total.Latency.Within[i]
		}
	}
	s.histogram("call_duration_seconds", "Calls that got a whole response, retries included.",
		total.Latency.Count, total.Latency.Sum/1000, buckets, labels...)

	gauge("calls_in_flight", "Attempts that have been sent and have not ended.", t.Now.InFlight)
	gauge("calls_waiting", "Attempts that wait for a connection.", t.Now.Waiting)
	gauge("connections", "Open connections.", t.Now.Connections)
	gauge("hosts", "The callee's hosts, summed over the caller's proxies.", t.Now.Hosts)
	gauge("healthy_hosts", "Those that are neither ejected nor failing health checks.", t.Now.HealthyHosts)
	gauge("ejected_hosts", "Those that are ejected.", t.Now.EjectedHosts)
	gauge("open_breakers", "The caller's proxies whose breaker for the callee is open.", t.Now.OpenBreakers)
}

// plan lets a query set what happens beside what the policy allows.
func (s scrape) plan(plan *model.Plan) {
	for link := range plan.Links() {
		labels := []string{"caller", link.Caller.Name, "callee", link.Callee.Name}
		s.gauge("allowed_attempts", "The most attempts that the policy gives a call, as the owner or by provenance.", float64(mostAttempts(link)), labels...)
		if _, longest := timeouts(link); longest > 0 {
			s.gauge("timeout_seconds", "The longest timeout among the routes called.", longest.Seconds(), labels...)
		}
	}
}
