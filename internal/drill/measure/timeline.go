package measure

import (
	"time"

	"github.com/retrymesh/retrymesh/internal/drill/journal"
)

// Timeline is a run in equal steps of time.
type Timeline struct {
	Service string `json:"service"`
	Step    Millis `json:"step_ms"`
	Sent    []int  `json:"sent"`   // users' requests
	Served  []int  `json:"served"` // of those sent in the step
	Hits    []int  `json:"hits"`   // at the service
	Queue   []int  `json:"queue"`  // the longest at the service
}

// Timeline follows one service. Its length is that of the longest run that will be shown beside it.
func (r Run) Timeline(service string, length time.Duration) Timeline {
	step := stepFor(length)
	steps := max(1, int((length+step-1)/step))
	t := Timeline{service, millis(step), make([]int, steps), make([]int, steps), make([]int, steps), make([]int, steps)}
	for _, request := range r.Journal.Requests {
		i := min(steps-1, int((request.Call.Start-request.Lag)/step))
		t.Sent[i]++
		if request.Call.Reply.Served {
			t.Served[i]++
		}
	}
	attempts := r.arrivals()[service]
	for _, attempt := range attempts {
		if i := int(attempt.Arrived / step); i < steps {
			t.Hits[i]++
		}
	}
	queued := waits(attempts)
	for i := range steps {
		t.Queue[i] = peak(queued, journal.Span{Start: time.Duration(i) * step, End: time.Duration(i+1) * step})
	}
	return t
}

// stepFor is the shortest round time that divides a run into few enough steps for each to hold several requests.
func stepFor(length time.Duration) time.Duration {
	const mostSteps = 50
	for decade := 10 * time.Millisecond; ; decade *= 10 {
		for _, step := range []time.Duration{decade, 2 * decade, 5 * decade} {
			if length <= mostSteps*step {
				return step
			}
		}
	}
}
