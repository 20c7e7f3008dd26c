package lint

import (
	"github.com/retrymesh/retrymesh/internal/diag"
	"github.com/retrymesh/retrymesh/model"
)

var provenanceGap = Rule{Code: "provenance-gap", Severity: diag.Warning, Waivable: true, check: checkProvenanceGap}

func checkProvenanceGap(plan *model.Plan, r *reporter) {
	for hop := range plan.Hops() {
		gap := hop.Provenance.Gap
		if gap == nil || !r.isNewFor(nil, gap.Caller.At, model.Path{hop, gap}) {
			continue
		}
		cause, remedy := "it does not set provenance = true", "Have "+gap.Caller.Name+" forward the count and set provenance = true"
		if gap.Caller.IsEdge() {
			cause, remedy = "its proxy is an edge, which drops the count of whoever calls", "Take edge = true off "+gap.Caller.Name+" if no outsider calls it"
		}
		finding := r.onPath(gap.Caller.At, model.Path{hop, gap}, "%s may drop the retry count, so the retry of %s can multiply with the owner's", gap.Caller.Name, hop).
			Notef(gap.Caller.At, "%s", cause).
			Notef(hop.Callee.Provenance.At, "this gives %s a retry", hop).
			Helpf("%s, or set attempts = 1 on %s.", remedy, hop)
		finding.Path = model.Path{gap} // other hops lie between the two
	}
}
