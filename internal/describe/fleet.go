package describe

import (
	"fmt"

	"github.com/retrymesh/retrymesh/model"
)

// Total is a limit of one proxy, added up over many.
type Total struct {
	Setting string
	N       int
	Sum     string // how it is made up
}

func times(setting string, replicas *model.Setting[int], each int) Total {
	return Total{setting, replicas.Value * each, fmt.Sprintf("%d replicas x %d", replicas.Value, each)}
}

// Fleet returns a dependency's limits over all replicas of its caller, if their number is given.
func Fleet(link *model.Link) (totals []Total) {
	if !link.Caller.Enforcing() || !link.Caller.Replicas.On() {
		return nil
	}
	count := func(name string, limit *model.Setting[int], applies bool) {
		if applies && limit.On() {
			totals = append(totals, times(name, link.Caller.Replicas, limit.Value))
		}
	}
	breaker, budget := link.Call.Breaker, link.Call.Budget
	count("circuit_breaker.max_requests", breaker.MaxRequests, link.Callee.Protocol != model.TCP)
	count("circuit_breaker.max_connections", breaker.MaxConnections, true)
	count("circuit_breaker.max_pending_requests", breaker.MaxPendingRequests, true)
	count("retry_budget.burst", budget.Burst, link.MayRetry() && budget.Enabled.Value)
	return totals
}

// Load returns how many requests at once a service's callers can send, if each
// has a limit and gives its replicas, and how many its own replicas admit.
func Load(s *model.Service, callers []*model.Link) (totals []Total) {
	sent, bounded := 0, len(callers) > 0 && s.Protocol != model.TCP
	for _, link := range callers {
		limit, replicas := link.Call.Breaker.MaxRequests, link.Caller.Replicas
		bounded = bounded && link.Caller.Enforcing() && limit.On() && replicas.On()
		sent += limit.Or(0) * replicas.Or(0)
	}
	if bounded {
		totals = append(totals, Total{"circuit_breaker.max_requests", sent, "all replicas of all its callers"})
	}
	if s.Enforcing() && s.Replicas.On() && s.Proxy.Inbound != nil && s.Proxy.Inbound.MaxRequests.On() {
		totals = append(totals, times("inbound.max_requests", s.Replicas, s.Proxy.Inbound.MaxRequests.Value))
	}
	return totals
}
