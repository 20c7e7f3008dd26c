package overlay

import "github.com/retrymesh/retrymesh/model"

var off = model.Default(false)

// Unguarded is what teams get when each sets up retries by itself: every hop
// that asks retries, with no budget, limit, breaker or ejection. Timeouts stay.
// Roles and amplification are left as they were, so they no longer apply.
func Unguarded(plan *model.Plan) *model.Plan {
	return editCallers(plan, func(caller *model.Caller) *model.Caller {
		unguarded := editLinks(caller, func(link *model.Link) {
			link.Call.Budget.Enabled, link.Call.Outlier.Enabled, link.Call.Breaker = off, off, model.Breaker{}
			for _, hop := range link.Hops {
				hop.Provenance = model.Provenance{}
				if hop.Asks && hop.Caller.Enforcing() && hop.Callee.Protocol != model.TCP {
					hop.Attempts = hop.Call.Retry.Attempts.Value
					hop.Time.Try = hop.TryIfRetrying(hop.Time.Timeout)
				}
			}
		})
		if proxy := caller.Service.Proxy; proxy != nil && proxy.Inbound != nil {
			unguarded.Service = new(*caller.Service)
			unguarded.Service.Proxy = new(*proxy)
			unguarded.Service.Proxy.Inbound = new(*proxy.Inbound)
			unguarded.Service.Proxy.Inbound.MaxRequests = nil
		}
		return unguarded
	})
}
