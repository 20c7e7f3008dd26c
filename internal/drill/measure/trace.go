package measure

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/retrymesh/retrymesh/internal/drill/journal"
	"github.com/retrymesh/retrymesh/internal/drill/scenario"
	"github.com/retrymesh/retrymesh/model"
)

// Step is an attempt in the trace of a request, or the end of a call that no stub answered.
type Step struct {
	Hop       string `json:"hop"`
	Attempt   int    `json:"attempt"` // within its call; 0 if this is a reply from no stub
	Start     Millis `json:"start_ms"`
	Took      Millis `json:"took_ms"`
	Result    string `json:"result"`
	AllowedBy string `json:"allowed_by,omitempty"` // for a retry
	Outcome   string `json:"outcome,omitempty"`    // why the proxy stopped here
	Marks
	Steps []*Step `json:"steps,omitempty"`
}

// Marks is provenance's headers on a step. Each is empty if there was none.
type Marks struct {
	Count        string `json:"count,omitempty"`         // retrymesh-retries, as it arrived
	CountLost    bool   `json:"count_lost,omitempty"`    // the service did not forward it as it was
	Mark         string `json:"mark,omitempty"`          // retrymesh-error, as the service sent it
	TrueMark     string `json:"true_mark,omitempty"`     // what it should have sent, if that differs
	ReceivedMark string `json:"received_mark,omitempty"` // what the caller's proxy made of it, on a call's last step
}

func marksOf(attempt *journal.Attempt) Marks {
	marks := Marks{Count: attempt.Count, CountLost: attempt.CountOut != attempt.Count && len(attempt.Calls) > 0, Mark: attempt.Mark}
	if attempt.TrueMark != attempt.Mark {
		marks.TrueMark = attempt.TrueMark
	}
	return marks
}

// Attempts is how many reached a stub below s.
func (s *Step) Attempts() (n int) {
	for _, step := range s.Steps {
		n += min(1, step.Attempt) + step.Attempts()
	}
	return n
}

// trace follows the request that caused the most attempts, or the first to fail among equals.
func (r Run) trace() *Step {
	if len(r.Journal.Requests) == 0 {
		return nil
	}
	weights := make([]int, len(r.Journal.Requests))
	for _, call := range r.Journal.Calls {
		weights[call.Request.ID] += 2 * len(call.Attempts)
		if call.Hop == nil && !call.Reply.Served {
			weights[call.Request.ID]++
		}
	}
	root := r.Journal.Requests[slices.Index(weights, slices.Max(weights))].Call
	return r.steps(root)[0]
}

func (r Run) steps(call *journal.Call) (steps []*Step) {
	origin, name := call.Request.Call.Start, nameOf(call)
	for _, attempt := range call.Attempts {
		step := &Step{
			Hop: name, Attempt: attempt.Number, Result: attempt.Result, AllowedBy: r.allowedBy(call, attempt), Marks: marksOf(attempt),
			Start: millis(attempt.Arrived - origin), Took: millis(attempt.Ended - attempt.Arrived),
		}
		if attempt.Abandoned > 0 {
			step.Result += ", after its caller left"
		}
		byHop := func(a, b *journal.Call) int { return cmp.Compare(a.Hop.String(), b.Hop.String()) }
		for _, below := range slices.SortedStableFunc(slices.Values(attempt.Calls), byHop) {
			step.Steps = append(step.Steps, r.steps(below)...)
		}
		steps = append(steps, step)
	}
	if len(steps) == 0 {
		steps = append(steps, &Step{
			Hop: name, Result: call.Reply.Status + ", reached no host", AllowedBy: r.allowedBy(call, nil),
			Start: millis(call.Start - origin), Took: millis(call.End - call.Start),
		})
	}
	last := steps[len(steps)-1]
	last.Outcome, last.ReceivedMark = call.Reply.Outcome, call.Reply.Mark
	return steps
}

func nameOf(call *journal.Call) string {
	switch {
	case call.Hop != nil:
		return call.Hop.String()
	case call.Route == nil:
		return "background job of " + call.Callee.Name
	}
	return (&model.Hop{Caller: &model.Service{Name: "user"}, Callee: call.Callee, Route: call.Route}).String()
}

// allowedBy says what let a retry be made, and is empty for a first attempt.
func (r Run) allowedBy(call *journal.Call, attempt *journal.Attempt) string {
	hop := call.Hop
	switch {
	case hop == nil:
		return ""
	case attempt == nil || attempt.Number == 1:
		if call.AppAttempt == 1 {
			return ""
		}
		return fmt.Sprintf("%s's own code, try %d of its app_attempts", hop.Caller.Name, call.AppAttempt)
	case !mayRetry(call) && attempt == call.Attempts[0]:
		return hop.Caller.Name + "'s connect_attempts"
	case r.Arm == scenario.Unguarded:
		return hop.Caller.Name + "'s proxy, as every hop that asks retries"
	case !mayRetry(call):
		return hop.Caller.Name + "'s proxy, though it is not entitled to"
	case hop.Provenance.SecondChance:
		return hop.Caller.Name + "'s proxy, once, by provenance"
	}
	return hop.Caller.Name + "'s proxy, the owner of this path"
}
