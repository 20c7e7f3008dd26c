package measure

import (
	"cmp"
	"slices"
	"time"

	"github.com/retrymesh/retrymesh/internal/drill/journal"
)

// Strain is what its load did to a service, over all its hosts.
type Strain struct {
	PeakQueue       int    `json:"peak_queue"`
	PeakConcurrency int    `json:"peak_concurrency"` // attempts being worked on
	Abandoned       int    `json:"abandoned"`        // attempts whose caller left, or whose time ran out, before the answer
	WastedWork      Millis `json:"wasted_work_ms"`   // done on those afterwards
}

func strain(attempts []*journal.Attempt, during journal.Span) Strain {
	var (
		s       Strain
		working []journal.Span
		wasted  time.Duration
	)
	for _, a := range attempts {
		if a.Abandoned > 0 && a.Abandoned >= during.Start && a.Abandoned < during.End {
			s.Abandoned++
		}
		if a.Started == 0 {
			continue
		}
		working = append(working, journal.Span{Start: a.Started, End: a.Ended})
		if a.Abandoned > 0 {
			wasted += max(0, min(a.Ended, during.End)-max(a.Abandoned, a.Started, during.Start))
		}
	}
	s.PeakQueue, s.PeakConcurrency, s.WastedWork = peak(waits(attempts), during), peak(working, during), millis(wasted)
	return s
}

// waits returns the time that each attempt spent in a queue.
func waits(attempts []*journal.Attempt) (spans []journal.Span) {
	for _, a := range attempts {
		if left := cmp.Or(a.Started, a.Ended); left > a.Arrived && !a.Shed {
			spans = append(spans, journal.Span{Start: a.Arrived, End: left})
		}
	}
	return spans
}

// peak is the most spans that overlap at any moment of another.
func peak(spans []journal.Span, during journal.Span) (most int) {
	var starts, ends []time.Duration
	for _, span := range spans {
		if span.Start < during.End && span.End > during.Start {
			starts, ends = append(starts, span.Start), append(ends, span.End)
		}
	}
	slices.Sort(starts)
	slices.Sort(ends)
	ended := 0
	for i, start := range starts {
		for ended < i && ends[ended] <= start {
			ended++
		}
		most = max(most, i+1-ended)
	}
	return most
}
