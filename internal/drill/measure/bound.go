package measure

import (
	"github.com/retrymesh/retrymesh/internal/drill/journal"
	"github.com/retrymesh/retrymesh/internal/drill/scenario"
	"github.com/retrymesh/retrymesh/internal/drill/workload"
	"github.com/retrymesh/retrymesh/model"
)

// allowance is the calls that some requests make when healthy, and the attempts that the plan allows them.
type allowance struct {
	healthy   int
	countLost int // those of healthy that get the looser bound
	bound     model.Factor
}

// entering is the allowance of users' requests, which nothing repeats.
func entering(requests int) allowance {
	return allowance{healthy: requests, bound: model.Factor(requests)}
}

func (a allowance) plus(b allowance) allowance {
	return allowance{a.healthy + b.healthy, a.countLost + b.countLost, a.bound + min(b.bound, model.Unbounded-a.bound)}
}

// allowanceOf is a hop's, for the requests that entered and the calls that they made on it.
// Only a request whose count a stub lost on the way to the hop is held to the looser bound.
func (r Run) allowanceOf(hop *model.Hop, entered map[scenario.Entry]int, calls []*journal.Call) allowance {
	var healthy, countLost int
	for entry, requests := range entered {
		healthy += requests * r.Work.Healthy(entry, hop)
	}
	loosened := map[*journal.Request]bool{}
	for _, call := range calls {
		if hop.IfCountLost > hop.Amplification && !loosened[call.Request] && call.CountLost() {
			loosened[call.Request] = true
			countLost += r.Work.Healthy(call.Request.Entry, hop)
		}
	}
	kept := allowance{healthy: healthy - countLost, bound: workload.Bound(hop, healthy-countLost)}
	return kept.plus(allowance{countLost, countLost, hop.IfCountLost.Times(model.Factor(countLost))})
}
