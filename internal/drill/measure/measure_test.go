package measure

import (
	"testing"
	"time"

	"github.com/retrymesh/retrymesh/internal/drill/journal"
	"github.com/retrymesh/retrymesh/internal/drill/scenario"
	"github.com/retrymesh/retrymesh/internal/drill/workload"
	"github.com/retrymesh/retrymesh/model"
)

const tick = 250 * time.Millisecond

// runOf has a request each tick: '+' is served, '-' fails, 'c' is refused for capacity, and 'L' is that after being sent late.
func runOf(pattern string) Run {
	j := &journal.Journal{}
	for i, mark := range pattern {
		request := &journal.Request{ID: i, Scheduled: true}
		call := &journal.Call{Request: request, Start: time.Duration(i) * tick, End: time.Duration(i)*tick + time.Millisecond, Reply: journal.Reply{Served: mark == '+'}}
		if mark == 'L' {
			request.Lag = 80 * time.Millisecond
		}
		if mark == 'L' || mark == 'c' {
			call.Reply.Outcome = journal.OutcomeCapacity
		}
		request.Call, j.Calls, j.Requests = call, append(j.Calls, call), append(j.Requests, request)
	}
	return Run{Journal: j, Work: &workload.Workload{Scenario: &scenario.Scenario{MaxLag: scenario.DefaultMaxLag}}}
}

func TestRecovery(t *testing.T) {
	for pattern, want := range map[string]string{
		"++++++++++++": "at once",
		"---+++++++++": "500ms",
		"--+-+--+++++": "1.5s",  // lucky calls are no recovery
		"--++++++-+++": "250ms", // nor is a stray failure a relapse
		"--++c+++++++": "1s",
		"--++L+++++++": "250ms", // a refusal that a pause caused
		"----------++": "not in 3s",
		"------------": "not in 3s",
	} {
		r := runOf(pattern)
		p := period{Run: r, span: journal.Span{End: time.Duration(len(pattern)) * tick}, pauses: r.pauses()}
		if got := p.recovery(r.Journal.Calls).String(); got != want {
			t.Errorf("%s: got %s, want %s", pattern, got, want)
		}
	}
}

func TestAPauseExcusesOnlyTheRequestsThatItTouched(t *testing.T) {
	r := runOf("+c+L+-+")
	if got, want := r.schedule(r.pauses()), (Schedule{WorstLag: 80, Late: 1, Troubled: 3, Excused: 1}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestTheTraceIsOfTheRequestWithTheMostAttempts(t *testing.T) {
	r := runOf("c+-")
	api, route := &model.Service{Name: "api"}, &model.Route{Name: model.CatchAllName}
	for i, result := range []string{"", "200", "503"} {
		call := r.Journal.Calls[i]
		if call.Callee, call.Route = api, route; result != "" {
			call.Attempts = []*journal.Attempt{{Call: call, Number: 1, Result: result}}
		}
	}
	if got := r.trace().Result; got != "503" {
		t.Errorf("the trace is of %q, want the request that reached a host and failed", got)
	}
}

func TestStrain(t *testing.T) {
	const s = time.Second
	attempts := []*journal.Attempt{
		{Arrived: 1 * s, Started: 1 * s, Ended: 4 * s, Abandoned: 3 * s},
		{Arrived: 2 * s, Started: 4 * s, Ended: 7 * s, Abandoned: 3 * s}, // all of its work is wasted
		{Arrived: 2 * s, Ended: 3 * s, Abandoned: 3 * s},                 // it leaves the queue
		{Arrived: 2 * s, Ended: 3 * s, Shed: true},
	}
	for during, want := range map[journal.Span]Strain{
		{End: 9 * s}:               {PeakQueue: 2, PeakConcurrency: 1, Abandoned: 3, WastedWork: 4000},
		{Start: 5 * s, End: 6 * s}: {PeakConcurrency: 1, WastedWork: 1000},
	} {
		if got := strain(attempts, during); got != want {
			t.Errorf("%v: got %+v, want %+v", during, got, want)
		}
	}
}
