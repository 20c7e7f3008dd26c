package lint

import (
	"github.com/retrymesh/retrymesh/internal/diag"
	"github.com/retrymesh/retrymesh/internal/pattern"
	"github.com/retrymesh/retrymesh/model"
)

var ambiguousRoute = Rule{Code: "ambiguous-route", Severity: diag.Warning, Waivable: true, check: checkAmbiguousRoute}

func checkAmbiguousRoute(plan *model.Plan, r *reporter) {
	for _, s := range plan.Mesh.Services {
		for i, loser := range s.Matches {
			for _, winner := range s.Matches[:i] {
				if winner.Route == loser.Route || !pattern.Overlap(winner.Pattern, loser.Pattern) || pattern.Covers(loser.Pattern, winner.Pattern) {
					continue
				}
				r.report(loser.Pattern.At, []model.Waivers{loser.Route.Accept, winner.Route.Accept, s.Accept},
					"%q and %q overlap, and neither is more specific", loser.Pattern.Text, winner.Pattern.Text).
					Notef(winner.Pattern.At, "requests that match both go to route %q", winner.Route.Name).
					Helpf("The pattern whose literal segment comes first wins, then the one that names a method. If that is wrong, narrow one of them.")
				break
			}
		}
	}
}
