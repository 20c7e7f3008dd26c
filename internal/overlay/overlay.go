// Package overlay derives one plan from another. Each function is pure: it
// copies what it changes, and shares the rest with the plan it was given.
package overlay

import "github.com/retrymesh/retrymesh/model"

// ForEnvoy returns a service's plan for one generation of Envoy.
func ForEnvoy(caller *model.Caller, generation model.Generation) *model.Caller {
	adapted := *caller
	adapted.Envoy = generation
	return &adapted
}

// editLinks returns caller with edit applied to a copy of each link and its hops.
func editLinks(caller *model.Caller, edit func(*model.Link)) *model.Caller {
	edited := *caller
	edited.Links = make([]*model.Link, len(caller.Links))
	for i, original := range caller.Links {
		link := *original
		link.Hops = make([]*model.Hop, len(original.Hops))
		for j, hop := range original.Hops {
			link.Hops[j] = new(*hop)
		}
		edit(&link)
		edited.Links[i] = &link
	}
	return &edited
}

func editCallers(plan *model.Plan, edit func(*model.Caller) *model.Caller) *model.Plan {
	edited := *plan
	edited.Callers = make([]*model.Caller, len(plan.Callers))
	for i, caller := range plan.Callers {
		edited.Callers[i] = edit(caller)
	}
	return &edited
}
