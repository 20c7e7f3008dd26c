package overlay

import (
	"slices"

	"github.com/retrymesh/retrymesh/model"
)

// Everything stands for every service in a list of suspended ones.
const Everything = "*"

// Suspended stops every retry to the named services. Roles stay, so no other hop takes over.
func Suspended(plan *model.Plan, services []string) *model.Plan {
	if len(services) == 0 {
		return plan
	}
	named := map[string]bool{}
	for _, name := range services {
		named[name] = true
	}
	return withoutRetries(plan, func(hop *model.Hop) bool { return named[Everything] || named[hop.Callee.Name] })
}

// MidHandover keeps new owners, which must be hops of plan, from retrying yet.
func MidHandover(plan *model.Plan, waiting map[*model.Hop]bool) *model.Plan {
	if len(waiting) == 0 {
		return plan
	}
	return withoutRetries(plan, func(hop *model.Hop) bool { return waiting[hop] })
}

// Outdated is for a proxy that has to stay on an old plan. It keeps only the
// retries that the current plan, which may be nil, still gives it.
func Outdated(old, current *model.Caller) *model.Caller {
	return limitAttempts(old, func(hop *model.Hop) int {
		if current == nil {
			return 1
		}
		if now := current.Hop(hop.Callee.Name, hop.Route.Name); now != nil && now.Role.Owns() == hop.Role.Owns() {
			return now.MostAttempts()
		}
		return 1
	})
}

func withoutRetries(plan *model.Plan, stopped func(*model.Hop) bool) *model.Plan {
	return editCallers(plan, func(caller *model.Caller) *model.Caller {
		return limitAttempts(caller, func(hop *model.Hop) int {
			if stopped(hop) {
				return 1
			}
			return hop.MostAttempts()
		})
	})
}

// limitAttempts returns caller itself if no hop is over its limit, which spares translating it again.
func limitAttempts(caller *model.Caller, limit func(*model.Hop) int) *model.Caller {
	over := func(hop *model.Hop) bool { return hop.MostAttempts() > limit(hop) }
	if !slices.ContainsFunc(caller.Links, func(link *model.Link) bool { return slices.ContainsFunc(link.Hops, over) }) {
		return caller
	}
	limited := editLinks(caller, func(*model.Link) {})
	for i, link := range caller.Links {
		for j, original := range link.Hops {
			hop := limited.Links[i].Hops[j]
			hop.Provenance.SecondChance = hop.Provenance.SecondChance && limit(original) > 1
			if hop.Attempts = min(hop.Attempts, limit(original)); !hop.Retries() {
				hop.Time.Try = hop.Time.Timeout
			}
		}
	}
	return limited
}
