package ads

import (
	"sync"
	"sync/atomic"
	"time"
)

// Totals are counts since the server started.
type Totals struct {
	Translations uint64 // of a service's plan, each for all its proxies
	Responses    uint64 // sent to proxies
	Rejections   uint64 // responses that a proxy rejected
	Refusals     uint64 // streams refused for their certificate, their service or its discovery
	LastRefusal  Refusal
	PushTime     Histogram
}

// Refusal is a stream that was turned away.
type Refusal struct {
	At     time.Time
	Reason string
}

// Histogram is the times from a change to a connected proxy's accepting all
// of it, in the form that prometheus.NewConstHistogram takes.
type Histogram struct {
	Count   uint64
	Sum     float64            // seconds
	Buckets map[float64]uint64 // cumulative, by upper bound in seconds
}

var pushBounds = [...]float64{.005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30}

type tally struct {
	translations, responses, rejections atomic.Uint64

	mu          sync.Mutex
	refusals    uint64
	lastRefusal Refusal
	pushes      uint64
	pushTime    time.Duration
	pushWithin  [len(pushBounds)]uint64
}

func (t *tally) refuse(reason string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.refusals++
	t.lastRefusal = Refusal{time.Now(), reason}
}

func (t *tally) observePush(took time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.pushes++
	t.pushTime += took
	for i, bound := range pushBounds {
		if took.Seconds() <= bound {
			t.pushWithin[i]++
		}
	}
}

// Totals returns the server's counts.
func (s *Server) Totals() Totals {
	t := &s.tally
	t.mu.Lock()
	defer t.mu.Unlock()
	pushes := Histogram{Count: t.pushes, Sum: t.pushTime.Seconds(), Buckets: map[float64]uint64{}}
	for i, bound := range pushBounds {
		pushes.Buckets[bound] = t.pushWithin[i]
	}
	return Totals{t.translations.Load(), t.responses.Load(), t.rejections.Load(), t.refusals, t.lastRefusal, pushes}
}
