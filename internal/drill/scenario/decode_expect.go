package scenario

import (
	"errors"
	"math"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/retrymesh/retrymesh/internal/diag"
	"github.com/retrymesh/retrymesh/internal/load"
	"github.com/retrymesh/retrymesh/model"
)

var (
	limits       = []string{"exactly", "at_least", "at_most"}
	expectSchema = load.Schema{Name: "expect", Label: "FIGURE", Repeats: true, Attributes: append([]string{"service", "arm"}, limits...)}

	// Of users' requests, these are either unknown or always the same.
	serviceFigures = []Figure{Hits, Retries, PeakQueue, PeakConcurrency}
	figures        = append([]Figure{Amplification, Served, ServedPercent, LatencyP50, LatencyP99, Recovery}, serviceFigures...)
)

// wholeRun stands for the index of a phase in an expectation that is outside any.
const wholeRun = -1

func (d decoder) expect(b load.Block, phase int) {
	e := Expectation{At: b.At(), Figure: Figure(b.Label().Text)}
	if !slices.Contains(figures, e.Figure) {
		var known []string
		for _, figure := range figures {
			known = append(known, string(figure))
		}
		b.Errorf(load.CodeInvalidValue, b.Label().At, "unknown figure %q", e.Figure).Help = diag.Suggest(string(e.Figure), known)
		return
	}
	if phase != wholeRun {
		e.Phase = d.Phases[phase].Name
	}
	if e.Arm = load.Get(b, "arm", load.OneOf(ChosenArms...)).Or(Policy); !slices.Contains(d.Arms, e.Arm) {
		b.Errorf(load.CodeNotApplicable, e.At, "the scenario does not run the %s arm", e.Arm).Helpf("Add it to arms, or name another arm here.")
	}
	if name := load.Get(b, "service", load.Text); name != nil {
		e.Service = name.Value
		d.service(b, model.Name{Text: name.Value, At: name.At})
	}
	if slices.Contains(serviceFigures, e.Figure) && len(written(b, "service")) == 0 && b.Intact() {
		b.Errorf(load.CodeMissing, e.At, "expect %q needs service", e.Figure).Helpf("Name the service at which it is counted.")
	}
	if e.Figure == Recovery && (!d.Recovering(phase) || e.Arm == Control) {
		b.Errorf(load.CodeNotApplicable, e.At, "there is no recovery to time here").
			Helpf("It goes in a phase that has no fault and follows one that has, and on an arm that has the faults.")
	}
	e.Least, e.Most = decodeRange(b, e.Figure)
	d.Expectations = append(d.Expectations, e)
}

func decodeRange(b load.Block, figure Figure) (least, most float64) {
	parse := amount
	if figure.IsTime() {
		parse = milliseconds
	} else if figure == ServedPercent {
		parse = load.Percent
	}
	requireOne(b, "an expectation", "at_most = ...", limits...)
	exclusive(b, "exactly", "at_least")
	exclusive(b, "exactly", "at_most")
	exactly, lower, upper := load.Get(b, "exactly", parse), load.Get(b, "at_least", parse), load.Get(b, "at_most", parse)
	least, most = exactly.Or(lower.Or(math.Inf(-1))), exactly.Or(upper.Or(math.Inf(1)))
	if least > most {
		b.Errorf(load.CodeConflicting, upper.At, "at_most is less than at_least").Notef(lower.At, "at_least is stated here")
	}
	return least, most
}

func amount(value cty.Value) (float64, error) {
	n, err := number(value)
	if err == nil && (n < 0 || math.IsInf(n, 0)) {
		err = errors.New("expected a number from 0 up")
	}
	return n, err
}

func milliseconds(value cty.Value) (float64, error) {
	d, err := load.DurationOrZero(value)
	return float64(d.Milliseconds()), err
}
