// Package telemetry reads the figures that proxies keep, and sums those that they push.
package telemetry

import (
	"strings"

	"github.com/retrymesh/retrymesh/translate"
)

// Counts is what one proxy has counted of its calls to one callee.
type Counts struct {
	FirstAttempts     int
	Retries           int
	RescuedCalls      int
	RefusedRetries    map[string]int // by reason
	AdmissionRefusals int
	Timeouts          int
	UndeclaredCalls   int
	OversizeRequests  int
	StoppedCalls      map[string]int // by outcome
	LostContext       map[string]int // by reason
}

// ByCallee picks our counters out of a proxy's statistics, which are keyed by their full names.
func ByCallee(stats map[string]int) map[string]Counts {
	all := map[string]Counts{}
	for stat, value := range stats {
		rest, ours := strings.CutPrefix(stat, translate.CounterPrefix+".")
		name, callee, tagged := strings.Cut(rest, ".callee.")
		if !ours || !tagged {
			continue
		}
		var tag string
		if name == translate.RefusedRetries || name == translate.StoppedCalls || name == translate.LostContext {
			// A callee's name may hold dots, so the other tag is taken off the end.
			parts := strings.Split(callee, ".")
			if len(parts) < 3 {
				continue
			}
			callee, tag = strings.Join(parts[:len(parts)-2], "."), parts[len(parts)-1]
		}
		counts := all[callee]
		counts.set(name, tag, value)
		all[callee] = counts
	}
	return all
}

func (c *Counts) set(name, tag string, value int) {
	switch name {
	case translate.FirstAttempts:
		c.FirstAttempts = value
	case translate.Retries:
		c.Retries = value
	case translate.RescuedCalls:
		c.RescuedCalls = value
	case translate.RefusedRetries:
		c.RefusedRetries = with(c.RefusedRetries, tag, value)
	case translate.AdmissionRefusals:
		c.AdmissionRefusals = value
	case translate.Timeouts:
		c.Timeouts = value
	case translate.UndeclaredCalls:
		c.UndeclaredCalls = value
	case translate.OversizeRequests:
		c.OversizeRequests = value
	case translate.StoppedCalls:
		c.StoppedCalls = with(c.StoppedCalls, tag, value)
	case translate.LostContext:
		c.LostContext = with(c.LostContext, tag, value)
	}
}

func with(counts map[string]int, tag string, value int) map[string]int {
	if counts == nil {
		counts = map[string]int{}
	}
	counts[tag] = value
	return counts
}
