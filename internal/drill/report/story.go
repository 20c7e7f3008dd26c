package report

import (
	"fmt"
	"strings"

	"github.com/retrymesh/retrymesh/internal/drill"
	"github.com/retrymesh/retrymesh/internal/drill/measure"
	"github.com/retrymesh/retrymesh/internal/drill/scenario"
)

// whatActed says which of the policy's protections did anything, so that none gets another's credit.
func whatActed(result *drill.Result) string {
	arm := result.Arm(scenario.Policy)
	if arm == nil {
		return ""
	}
	var sum measure.Calls
	for _, hop := range arm.Total.Hops {
		sum.Retries, sum.Rescued = sum.Retries+hop.Retries, sum.Rescued+hop.Rescued
		sum.RefusedRetries += hop.RefusedRetries
		sum.BreakerRefusals += hop.BreakerRefusals
	}
	for _, service := range arm.Total.Services { // an inbound limit can refuse users too
		sum.AdmissionRefusals += service.AdmissionRefusals
	}
	var acts []string
	if sum.AdmissionRefusals > 0 {
		acts = append(acts, "a limit on requests in flight refused "+counted(sum.AdmissionRefusals, "call")+" at once")
	}
	if sum.BreakerRefusals > 0 {
		acts = append(acts, "an open breaker refused "+counted(sum.BreakerRefusals, "call"))
	}
	switch sum.Retries {
	case 0:
		acts = append(acts, "no retry was made")
	case 1:
		acts = append(acts, "1 retry rescued "+counted(sum.Rescued, "call"))
	default:
		acts = append(acts, fmt.Sprintf("%d retries rescued %s", sum.Retries, counted(sum.Rescued, "call")))
	}
	if sum.RefusedRetries > 0 {
		acts = append(acts, counted(sum.RefusedRetries, "call")+" had a retry refused")
	}
	return "Under the policy " + strings.Join(acts, "; ") + "."
}

func boundOf(calls measure.Calls) string {
	if calls.Bound == nil {
		return "none"
	}
	if calls.CountLost > 0 {
		return calls.Bound.String() + " (count lost)"
	}
	return calls.Bound.String()
}

func p99(latency *measure.Latency) string {
	if latency == nil {
		return "-"
	}
	return latency.P99.String()
}

func recoveryOf(calls measure.Calls) string {
	if calls.Recovery == nil {
		return "-"
	}
	return calls.Recovery.String()
}
