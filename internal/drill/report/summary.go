package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/retrymesh/retrymesh/internal/drill"
	"github.com/retrymesh/retrymesh/internal/drill/measure"
	"github.com/retrymesh/retrymesh/internal/drill/scenario"
)

var armTitles = map[scenario.Arm]struct{ name, meaning string }{
	scenario.Unguarded: {"Unguarded", "every hop retries, with no limits"},
	scenario.Old:       {"Old policy", "what is being replaced"},
	scenario.Policy:    {"With the policy", "the same traffic and faults"},
	scenario.Control:   {"Control", "the policy, with no fault"},
}

// summary is how one arm fared while there was a fault, or throughout if there never was.
type summary struct {
	Arm            scenario.Arm
	Title, Meaning string
	Users, Watched measure.Calls
	Recovery       *measure.Recovery // the slowest
}

func summarise(result *drill.Result) (all []summary) {
	for _, arm := range result.Arms {
		s := summary{Arm: arm.Name, Title: armTitles[arm.Name].name, Meaning: armTitles[arm.Name].meaning}
		for i, phase := range arm.Phases {
			if len(result.Scenario.Phases[i].Faults) > 0 || len(result.Scenario.Faults()) == 0 {
				watched := phase.Service(result.Watched)
				s.Users.Served, s.Users.FirstAttempts = s.Users.Served+phase.Users.Served, s.Users.FirstAttempts+phase.Users.FirstAttempts
				s.Watched.Attempts, s.Watched.Healthy = s.Watched.Attempts+watched.Attempts, s.Watched.Healthy+watched.Healthy
			}
			if r := phase.Users.Recovery; r != nil && (s.Recovery == nil || s.Recovery.Recovered && (!r.Recovered || r.After > s.Recovery.After)) {
				s.Recovery = r
			}
		}
		all = append(all, s)
	}
	return all
}

// Load is the hits at the watched service, as a multiple of its healthy load.
func (s summary) Load() string {
	return fmt.Sprintf("%.1f×", float64(s.Watched.Attempts)/float64(max(1, s.Watched.Healthy)))
}

// Served never rounds to all or none.
func (s summary) Served() string {
	percent := s.Users.ServedPercent()
	if percent > 0 && percent < 100 {
		percent = min(max(percent, 1), 99)
	}
	return fmt.Sprintf("%.0f%%", percent)
}

// headline sets the policy against the old one or else against none, whichever way that comes out.
func headline(result *drill.Result) string {
	all := summarise(result)
	i := slices.IndexFunc(all, func(s summary) bool { return s.Arm == scenario.Policy })
	if i < 0 {
		return title(result)
	}
	policy, text := all[i], "With no fault"
	if faults := result.Scenario.Faults(); len(faults) > 0 {
		text = "When " + faults[0].String()
		if slices.ContainsFunc(faults, func(f scenario.Fault) bool { return f.String() != faults[0].String() }) {
			text = "During the faults"
		}
	}
	serves, sends := "serves "+policy.Served()+" of requests", fmt.Sprintf("sends %s %s", result.Watched, counted(policy.Watched.Attempts, "attempt"))
	clauses := []string{serves, sends}
	if i > 0 {
		other := all[i-1]
		how := map[scenario.Arm]string{scenario.Unguarded: "unguarded", scenario.Old: "before"}[other.Arm]
		clauses = []string{fmt.Sprintf("%s (%s %s)", serves, other.Served(), how), fmt.Sprintf("%s (%d %s)", sends, other.Watched.Attempts, how)}
		if policy.Users.Served == 0 && other.Users.Served == 0 { // nothing can serve through a total outage
			clauses = clauses[1:]
		}
	}
	return text + ", the policy " + strings.Join(clauses, " and ") + "."
}
