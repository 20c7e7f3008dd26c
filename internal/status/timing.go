package status

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"github.com/retrymesh/retrymesh/model"
)

// timing is latency against the timeout.
type timing struct {
	P50, P99, Timeout string
	Used              float64 // the share of the timeout that P99 is
}

func (d *dependency) Timing() (t timing) {
	var shortest, longest time.Duration
	if d.link != nil && d.link.Caller.Enforcing() {
		shortest, longest = timeouts(d.link)
	}
	if longest > 0 {
		t.Timeout = milliseconds(float64(longest.Milliseconds()))
	}
	if shortest != longest {
		t.Timeout = milliseconds(float64(shortest.Milliseconds())) + " to " + t.Timeout
	}
	if latency := &d.Recent.Latency; latency.Count > 0 {
		p99 := latency.Quantile(0.99)
		t.P50, t.P99 = milliseconds(latency.Quantile(0.5)), milliseconds(p99)
		t.Used = min(1, p99/float64(max(1, longest.Milliseconds())))
	}
	return t
}

// timeouts are those of the routes that have one, or zero if none does.
func timeouts(link *model.Link) (shortest, longest time.Duration) {
	for _, hop := range link.Hops {
		if t := hop.Time.Timeout; t != model.Unlimited {
			shortest, longest = min(cmp.Or(shortest, t), t), max(longest, t)
		}
	}
	return shortest, longest
}

func milliseconds(ms float64) string {
	switch {
	case ms < 1:
		return "<1 ms"
	case ms < 1000:
		return fmt.Sprintf("%.0f ms", ms)
	}
	return fmt.Sprintf("%g s", math.Round(ms/10)/100)
}
