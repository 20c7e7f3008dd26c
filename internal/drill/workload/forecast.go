package workload

import (
	"slices"

	"github.com/retrymesh/retrymesh/internal/drill/scenario"
	"github.com/retrymesh/retrymesh/model"
)

// forecast is what one request causes.
type forecast struct {
	healthy map[*model.Hop]int // calls, when nothing fails
	calls   int                // the same, on all hops
	worst   float64            // attempts on all hops, if every one fails and is retried
	counted bool               // see Workload.Counted
}

// follow adds the calls made for the last route on a path, which is served so many times at worst.
func (w *Workload) follow(f *forecast, service string, path []*model.Route, times float64) {
	for _, hop := range w.findCalls(service, path[len(path)-1]) {
		if f.calls++; f.calls > mostCalls {
			return
		}
		attempts := times * float64(hop.AppAttempts.Or(1)*hop.MostAttempts())
		f.healthy[hop]++
		f.worst += attempts
		if !slices.Contains(path, hop.Route) { // a request that has come full circle is answered, and goes no further
			w.follow(f, hop.Callee.Name, append(path, hop.Route), attempts)
		}
	}
}

// Healthy is how many calls one request makes on a hop when nothing fails.
func (w *Workload) Healthy(entry scenario.Entry, hop *model.Hop) int {
	return w.forecasts[entry].healthy[hop]
}

// Counted reports whether an entry's users stand in for callers whose proxies would have sent a count of retries.
func (w *Workload) Counted(entry scenario.Entry) bool { return w.forecasts[entry].counted }

// Bound is the most attempts that the plan lets reach a hop's callee, for
// requests that would make so many calls on it if nothing failed, and whose count of retries is forwarded.
func Bound(hop *model.Hop, healthyCalls int) model.Factor {
	return hop.Amplification.Times(model.Factor(healthyCalls))
}

// Size is the most that a workload can ask of the machine.
type Size struct {
	Attempts  float64 // in all
	PerSecond float64 // attempts, from traffic that has a rate
	InFlight  int     // calls, from traffic that has none
	Proxies   int
}

// Size supposes that every attempt fails, and that no budget or timeout stops a retry.
func (w *Workload) Size() (size Size) {
	for _, phase := range w.Scenario.Phases {
		perSecond, inFlight := 0.0, 0
		for _, traffic := range phase.Traffic {
			f := w.forecasts[traffic.Entry]
			size.Attempts += float64(traffic.Count(phase)) * (1 + f.worst)
			perSecond += traffic.Rate * (1 + f.worst)
			inFlight += traffic.Lanes * (1 + f.calls)
		}
		size.PerSecond, size.InFlight = max(size.PerSecond, perSecond), max(size.InFlight, inFlight)
	}
	for _, service := range w.Services {
		if w.Proxied(service) {
			size.Proxies += w.Hosts(service)
		}
	}
	return size
}
