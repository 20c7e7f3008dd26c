package measure

import (
	"cmp"
	"slices"
	"time"

	"github.com/retrymesh/retrymesh/internal/drill/journal"
)

// Schedule is how well the load generator kept time, and what it may be to blame for.
//
// When the machine pauses, requests bunch up, and a limit that suits their rate
// refuses some. Those say nothing of the policy, so they are told apart.
type Schedule struct {
	WorstLag Millis `json:"worst_lag_ms"`
	Late     int    `json:"late"`     // requests sent late by more than a tenth of max_lag
	Troubled int    `json:"troubled"` // requests in which any call failed
	Excused  int    `json:"excused"`  // those of them that were in flight during a pause, or just after
}

// pauses are when requests were overdue, and as long again for them to clear. They are in order and apart.
type pauses []journal.Span

func (r Run) isLate(request *journal.Request) bool { return request.Lag > r.Work.Scenario.MaxLag/10 }

func (r Run) pauses() (merged pauses) {
	var spans []journal.Span
	for _, request := range r.Journal.Requests {
		if sent := request.Call.Start; r.isLate(request) {
			spans = append(spans, journal.Span{Start: sent - request.Lag, End: sent + request.Lag})
		}
	}
	slices.SortFunc(spans, func(a, b journal.Span) int { return cmp.Compare(a.Start, b.Start) })
	for _, span := range spans {
		if last := len(merged) - 1; last >= 0 && span.Start <= merged[last].End {
			merged[last].End = max(merged[last].End, span.End)
		} else {
			merged = append(merged, span)
		}
	}
	return merged
}

func (p pauses) disturbed(request *journal.Request) bool {
	next, _ := slices.BinarySearchFunc(p, request.Call.Start, func(pause journal.Span, t time.Duration) int { return cmp.Compare(pause.End, t) })
	return next < len(p) && p[next].Start <= request.Call.End
}

func (r Run) schedule(paused pauses) (s Schedule) {
	troubled := make([]bool, len(r.Journal.Requests))
	for _, call := range r.Journal.Calls {
		troubled[call.Request.ID] = troubled[call.Request.ID] || !call.Reply.Served
	}
	for _, request := range r.Journal.Requests {
		s.WorstLag = max(s.WorstLag, millis(request.Lag))
		if r.isLate(request) {
			s.Late++
		}
		if troubled[request.ID] {
			s.Troubled++
			if paused.disturbed(request) {
				s.Excused++
			}
		}
	}
	return s
}
