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

// pauses are when the machine held requests up, and as long again for them to clear. They are in order and apart.
type pauses []journal.Span

// noticeable is the least delay that counts as a pause.
func (r Run) noticeable() time.Duration { return r.Work.Scenario.MaxLag / 10 }

// delay is the time that a call lost to the machine, which is neither work nor
// waiting that a policy or a scenario asked for. It also says when the most was lost.
func delay(call *journal.Call) (total time.Duration, longest journal.Span) {
	if len(call.Attempts) != 1 || call.Attempts[0].Number != 1 || !call.Reply.FromStub {
		return 0, longest
	}
	attempt := call.Attempts[0]
	for _, below := range attempt.Calls { // they are made side by side
		if lost, when := delay(below); lost > total {
			total, longest = lost, when
		}
	}
	spans := []journal.Span{attempt.Overslept, {Start: attempt.Ended, End: call.End}}
	if call.Hop == nil || !call.Hop.Call.Breaker.MaxConnections.On() { // or the proxy may have queued it
		spans = append(spans, journal.Span{Start: call.Start, End: attempt.Arrived})
	}
	for _, span := range spans {
		if total += span.End - span.Start; span.End-span.Start > longest.End-longest.Start {
			longest = span
		}
	}
	return total, longest
}

func (r Run) pauses() (merged pauses) {
	var spans []journal.Span
	for _, request := range r.Journal.Requests {
		lost, when := delay(request.Call)
		if sent := request.Call.Start; request.Lag > when.End-when.Start {
			when = journal.Span{Start: sent - request.Lag, End: sent}
		}
		if lost += request.Lag; request.Scheduled && lost > r.noticeable() {
			spans = append(spans, journal.Span{Start: when.Start, End: when.End + lost})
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
	return request.Scheduled && next < len(p) && p[next].Start <= request.Call.End
}

func (r Run) schedule(paused pauses) (s Schedule) {
	troubled := make([]bool, len(r.Journal.Requests))
	for _, call := range r.Journal.Calls {
		troubled[call.Request.ID] = troubled[call.Request.ID] || !call.Reply.Served
	}
	for _, request := range r.Journal.Requests {
		s.WorstLag = max(s.WorstLag, millis(request.Lag))
		if request.Lag > r.noticeable() {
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

// metLimit reports whether a call, or one below it, was refused by a limit on requests in flight.
func metLimit(call *journal.Call) bool {
	return call.Reply.Outcome == journal.OutcomeCapacity ||
		slices.ContainsFunc(call.Attempts, func(a *journal.Attempt) bool { return slices.ContainsFunc(a.Calls, metLimit) })
}
