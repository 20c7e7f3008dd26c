package report

import (
	"iter"

	"github.com/retrymesh/retrymesh/internal/describe"
	"github.com/retrymesh/retrymesh/model"
)

// Explanation is a plan, and the part of it to show.
type Explanation struct {
	Plan    *model.Plan
	Service *model.Service // if not nil, only the calls that it makes or receives
}

func (e Explanation) links() iter.Seq[*model.Link] {
	return func(yield func(*model.Link) bool) {
		for link := range e.Plan.Links() {
			if (e.Service == nil || link.Caller == e.Service || link.Callee == e.Service) && !yield(link) {
				return
			}
		}
	}
}

// loads yields what the fleets of its callers can ask of each service that is shown, where that is known.
func (e Explanation) loads() iter.Seq2[*model.Service, []describe.Total] {
	callers := map[*model.Service][]*model.Link{}
	for link := range e.Plan.Links() {
		callers[link.Callee] = append(callers[link.Callee], link)
	}
	return func(yield func(*model.Service, []describe.Total) bool) {
		for _, s := range e.Plan.Mesh.Services {
			if totals := describe.Load(s, callers[s]); len(totals) > 0 && (e.Service == nil || e.Service == s) && !yield(s, totals) {
				return
			}
		}
	}
}
