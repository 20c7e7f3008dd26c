package verdict

import (
	"fmt"
	"strings"

	"github.com/retrymesh/retrymesh/internal/drill/measure"
	"github.com/retrymesh/retrymesh/internal/drill/scenario"
)

// bound holds every hop to the plan's bound, in each phase by itself.
func bound(arm *measure.Arm) Check {
	var breaches []string
	for _, phase := range arm.Phases {
		for _, hop := range phase.Hops {
			if hop.Bound != nil && int64(hop.Attempts) > int64(*hop.Bound) {
				breaches = append(breaches, fmt.Sprintf("%s got %d hits in phase %s, above its bound of %s", hop.Name, hop.Attempts, phase.Name, hop.Bound))
			}
		}
	}
	return Check{Kind: "bound", Arm: arm.Name, Name: "no hop is above the plan's bound"}.
		unless(breaches, fmt.Sprintf("the most amplified has %.2f hits for each healthy call", mostAmplified(arm.Total)))
}

func mostAmplified(period measure.Period) (most float64) {
	for _, hop := range period.Hops {
		most = max(most, hop.Amplification)
	}
	return most
}

// Counters checks that the stubs and the proxies tell the same story.
func Counters(arm scenario.Arm, links []measure.Link) Check {
	var disagreements []string
	sent, seen := 0, 0
	for _, link := range links {
		stubs, first := link.Stubs, link.Proxies.FirstAttempts
		sent, seen = sent+link.Sent(), seen+stubs.Attempts
		switch missing := link.Sent() - stubs.Attempts; {
		case first > stubs.Calls || first < stubs.Arrived:
			disagreements = append(disagreements, fmt.Sprintf("on %s -> %s stubs made %d calls and %d arrived, but proxies counted %d first attempts",
				link.Caller, link.Callee, stubs.Calls, stubs.Arrived, first))
		case missing < 0 || missing > stubs.MayBeLost:
			disagreements = append(disagreements, fmt.Sprintf("on %s -> %s proxies counted %d attempts sent, but stubs received %d",
				link.Caller, link.Callee, link.Sent(), stubs.Attempts))
		}
	}
	detail := fmt.Sprintf("both counted %d attempts", seen)
	if sent != seen {
		detail = fmt.Sprintf("proxies sent %d attempts and stubs received %d; the rest were cut short, refused for capacity or sent to a dead host", sent, seen)
	}
	return Check{Kind: "counters", Arm: arm, Name: "stubs and proxies agree"}.unless(disagreements, detail)
}

// control checks that protection costs healthy traffic nothing.
func control(arm *measure.Arm) Check {
	users, kept := arm.Total.Users, arm.Schedule
	seen := []string{fmt.Sprintf("with no fault, %d of %d requests were served", users.Served, users.FirstAttempts)}
	for _, hop := range arm.Total.Hops {
		if hop.Refusals() > 0 || hop.Timeouts > 0 {
			seen = append(seen, fmt.Sprintf("%s refused %d and timed out on %d", hop.Name, hop.Refusals(), hop.Timeouts))
		}
	}
	if kept.Excused > 0 {
		seen = append(seen, fmt.Sprintf("a pause of this machine accounts for %d", kept.Excused))
	}
	return Check{Kind: "control", Arm: arm.Name, Name: "nothing healthy is refused", Detail: strings.Join(seen, "; ")}.failedIf(kept.Troubled > kept.Excused)
}

// unless passes a check with a detail, unless there are faults to tell of instead.
func (c Check) unless(faults []string, detail string) Check {
	if c.Detail = detail; len(faults) > 0 {
		c.Detail = strings.Join(faults, "; ")
	}
	return c.failedIf(len(faults) > 0)
}
