package verdict

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/retrymesh/retrymesh/internal/drill/measure"
	"github.com/retrymesh/retrymesh/internal/drill/scenario"
)

func expectation(e scenario.Expectation, arms []*measure.Arm) Check {
	check := Check{Kind: "expectation", Arm: e.Arm, Name: describe(e), Source: e.At.String()}
	i := slices.IndexFunc(arms, func(arm *measure.Arm) bool { return arm.Name == e.Arm })
	if i < 0 {
		check.Detail, check.Verdict = "that arm was not run", None
		return check
	}
	period := arms[i].Total
	for _, phase := range arms[i].Phases {
		if phase.Name == e.Phase {
			period = phase
		}
	}
	value, instead := figure(e, period)
	if check.Detail = instead; instead == "" {
		check.Detail = "it was " + format(e.Figure, value)
	}
	met := value >= e.Least && value <= e.Most // which NaN never is
	return check.failedIf(!met)
}

// figure returns what was measured and, if that is no ordinary number, why.
func figure(e scenario.Expectation, period measure.Period) (value float64, instead string) {
	service := period.Service(e.Service)
	calls := service.Calls
	if e.Service == "" {
		calls = period.Users
	}
	switch e.Figure {
	case scenario.Hits:
		return float64(calls.Attempts), ""
	case scenario.Amplification:
		if e.Service == "" {
			return mostAmplified(period), ""
		}
		return calls.Amplification, ""
	case scenario.Served:
		return float64(calls.Served), ""
	case scenario.ServedPercent:
		return calls.ServedPercent(), ""
	case scenario.Retries:
		return float64(calls.Retries), ""
	case scenario.PeakQueue:
		return float64(service.PeakQueue), ""
	case scenario.PeakConcurrency:
		return float64(service.PeakConcurrency), ""
	case scenario.Recovery:
		return recovery(e, calls.Recovery)
	}
	switch latency := calls.ServedLatency; {
	case latency == nil:
		return math.NaN(), "nothing was served"
	case e.Figure == scenario.LatencyP50:
		return float64(latency.P50), ""
	default:
		return float64(latency.P99), ""
	}
}

func recovery(e scenario.Expectation, r *measure.Recovery) (value float64, instead string) {
	switch {
	case r == nil:
		return math.NaN(), "no call was made"
	case r.Recovered:
		return float64(r.After), ""
	case math.IsInf(e.Most, 1): // all that is known is that it takes longer than the phase
		value = float64(r.After)
	default:
		value = math.Inf(1)
	}
	return value, fmt.Sprintf("it had not recovered when the phase ended, after %s", r.After)
}

func describe(e scenario.Expectation) string {
	text := string(e.Figure)
	if e.Service != "" {
		text += " at " + e.Service
	}
	if e.Phase != "" {
		text += " in phase " + e.Phase
	}
	least, most := format(e.Figure, e.Least), format(e.Figure, e.Most)
	switch {
	case e.Least == e.Most:
		return text + ": exactly " + most
	case math.IsInf(e.Least, -1):
		return text + ": at most " + most
	case math.IsInf(e.Most, 1):
		return text + ": at least " + least
	}
	return text + ": " + least + " to " + most
}

func format(f scenario.Figure, value float64) string {
	if f.IsTime() {
		return measure.Millis(value).String()
	}
	return strconv.FormatFloat(math.Round(value*1000)/1000, 'f', -1, 64)
}
