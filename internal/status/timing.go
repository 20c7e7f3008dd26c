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
	t.P50, _ = d.quantile(0.5, longest)
	t.P99, t.Used = d.quantile(0.99, longest)
	return t
}

// quantile counts calls that timed out as the slowest. Envoy's histogram leaves
// them out, so a callee that hangs on half of its calls would look fast.
func (d *dependency) quantile(q float64, timeout time.Duration) (text string, used float64) {
	answered := float64(d.Recent.Latency.Count)
	switch rank := q * (answered + float64(d.Recent.Timeouts)); {
	case rank == 0:
		return "", 0
	case rank > answered:
		return "timed out", 1
	default:
		ms := d.Recent.Latency.Quantile(rank / answered)
		return milliseconds(ms), min(1, ms/float64(max(1, timeout.Milliseconds())))
	}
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
