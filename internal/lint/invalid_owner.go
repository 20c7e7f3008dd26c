package lint

import (
	"github.com/retrymesh/retrymesh/internal/diag"
	"github.com/retrymesh/retrymesh/model"
)

var invalidOwner = Rule{Code: "invalid-owner", Severity: diag.Error, check: checkInvalidOwner}

func checkInvalidOwner(plan *model.Plan, r *reporter) {
	for link := range plan.Links() {
		// One owner = true may designate several hops, of which only some ask.
		asked := map[*model.Setting[bool]]bool{}
		for _, hop := range link.Hops {
			asked[hop.Call.Retry.Owner] = asked[hop.Call.Retry.Owner] || hop.Asks
		}
		for _, hop := range link.Hops {
			owner, path := hop.Call.Retry.Owner, model.Path{hop}
			if !owner.Or(false) || hop.Role.Owns() || !hop.Asks && asked[owner] || !r.isNew(owner.At, path) {
				continue
			}
			r.onPath(owner.At, path, "%s is designated but cannot retry: %s", hop, hop.Reason()).
				Helpf("%s, or remove owner = true.", ownerRemedies[hop.Role])
		}
	}
}

var ownerRemedies = map[model.Role]string{
	model.OneAttempt:  "Raise attempts",
	model.OverTCP:     "Use connect_attempts to dial another host",
	model.NothingSafe: "Have the callee declare a route idempotent or give it an idempotency_key",
	model.Unproxied:   "Give the caller a proxy",
	model.Observing:   `Set the proxy's mode to "enforce"`,
	model.InCycle:     "Use calls and during to show that no request goes round the cycle",
}
