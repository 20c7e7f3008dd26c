package telemetry

import (
	"github.com/retrymesh/retrymesh/envoy"
)

// Figures is what happened over some time to the calls from one service to another.
type Figures struct {
	Counts
	ServerErrors int // calls that ended in a 5xx
	Latency      Latency
}

// Amplification is the attempts made for each call, or 0 if there were no calls.
func (f Figures) Amplification() float64 {
	if f.FirstAttempts == 0 {
		return 0
	}
	return float64(f.FirstAttempts+f.Retries) / float64(f.FirstAttempts)
}

func (f *Figures) add(more *Figures) {
	f.FirstAttempts += more.FirstAttempts
	f.Retries += more.Retries
	f.RescuedCalls += more.RescuedCalls
	f.RefusedRetries = addTagged(f.RefusedRetries, more.RefusedRetries)
	f.AdmissionRefusals += more.AdmissionRefusals
	f.Timeouts += more.Timeouts
	f.UndeclaredCalls += more.UndeclaredCalls
	f.OversizeRequests += more.OversizeRequests
	f.StoppedCalls = addTagged(f.StoppedCalls, more.StoppedCalls)
	f.LostContext = addTagged(f.LostContext, more.LostContext)
	f.ServerErrors += more.ServerErrors
	f.Latency.Count += more.Latency.Count
	f.Latency.Sum += more.Latency.Sum
	for i, n := range more.Latency.Within {
		f.Latency.Within[i] += n
	}
}

// mostTags keeps a faulty proxy from making up labels without end. A sound one uses fewer than ten.
const mostTags = 16

func addTagged(counts, more map[string]int) map[string]int {
	for tag, n := range more {
		if _, known := counts[tag]; known || len(counts) < mostTags {
			counts = with(counts, tag, counts[tag]+n)
		}
	}
	return counts
}

// Latency is a histogram of the calls that got a whole response, in milliseconds.
type Latency struct {
	Count  uint64
	Sum    float64
	Within [len(envoy.LatencyBuckets)]uint64 // cumulative, for each of envoy.LatencyBuckets
}

// Quantile estimates the milliseconds within which the fraction q of calls ended, as Prometheus would.
func (l *Latency) Quantile(q float64) float64 {
	rank := q * float64(l.Count)
	var floor, below float64
	for i, ceiling := range envoy.LatencyBuckets {
		within := float64(l.Within[i])
		if within >= rank && within > below {
			return floor + (ceiling-floor)*(rank-below)/(within-below)
		}
		floor, below = ceiling, within
	}
	return floor
}

// Gauges is how things stand now, summed over the caller's proxies.
type Gauges struct {
	Proxies      int // that report on this callee
	InFlight     int
	Waiting      int // for a connection
	Connections  int
	Hosts        int
	HealthyHosts int
	EjectedHosts int
	OpenBreakers int
}

func (g *Gauges) add(more *Gauges) {
	g.Proxies += more.Proxies
	g.InFlight += more.InFlight
	g.Waiting += more.Waiting
	g.Connections += more.Connections
	g.Hosts += more.Hosts
	g.HealthyHosts += more.HealthyHosts
	g.EjectedHosts += more.EjectedHosts
	g.OpenBreakers += more.OpenBreakers
}
