package report

import (
	"fmt"
	"iter"
	"strconv"
	"strings"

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

// fact is one setting that is in force, and the line it came from.
type fact struct {
	name, value string
	at          model.Pos
}

type facts []fact

func addFact[T any](list *facts, name string, setting *model.Setting[T]) {
	switch {
	case setting.On():
		*list = append(*list, fact{name, fmt.Sprint(setting.Value), setting.At})
	case setting != nil:
		*list = append(*list, fact{name, "off", setting.At})
	}
}

// linkFacts are the settings that hold for every route of a dependency.
func linkFacts(link *model.Link) (list facts) {
	if !link.Caller.Enforcing() {
		return nil
	}
	call, requests := link.Call, link.Callee.Protocol != model.TCP
	addFact(&list, "connect_timeout", call.ConnectTimeout)
	addFact(&list, "connect_attempts", call.ConnectAttempts)
	if budget := call.Budget; requests && budget.Enabled.Value {
		addFact(&list, "retry_budget.percent", budget.Percent)
		addFact(&list, "retry_budget.burst", budget.Burst)
		list = append(list, fact{"retry_budget.initial", strconv.Itoa(budget.InitialTokens()), budget.Initial.Pos()})
	} else if requests {
		addFact(&list, "retry_budget.enabled", budget.Enabled)
	}
	addFact(&list, "circuit_breaker.max_connections", call.Breaker.MaxConnections)
	addFact(&list, "circuit_breaker.max_pending_requests", call.Breaker.MaxPendingRequests)
	if requests {
		addFact(&list, "circuit_breaker.max_requests", call.Breaker.MaxRequests)
		if addFact(&list, "circuit_breaker.open_after", call.Breaker.OpenAfter); call.Breaker.OpenAfter.On() {
			addFact(&list, "circuit_breaker.open_for", call.Breaker.OpenFor)
		}
	}
	if outlier := call.Outlier; outlier.Enabled.Value {
		addFact(&list, "outlier_detection.consecutive_failures", outlier.ConsecutiveFailures)
		addFact(&list, "outlier_detection.ejection_time", outlier.EjectionTime)
		addFact(&list, "outlier_detection.max_ejected_percent", outlier.MaxEjectedPercent)
		addFact(&list, "outlier_detection.count", outlier.Count)
	} else {
		addFact(&list, "outlier_detection.enabled", outlier.Enabled)
	}
	return list
}

// hopFacts are the settings that hold for one route, besides its timeout.
func hopFacts(hop *model.Hop) (list facts) {
	addFact(&list, "app_attempts", hop.AppAttempts)
	if !hop.Caller.Enforcing() {
		return list
	}
	addFact(&list, "idle_timeout", hop.Call.IdleTimeout)
	if hop.Callee.Protocol != model.TCP {
		addFact(&list, "min_attempt", hop.Call.MinAttempt)
	}
	if retry := hop.Call.Retry; hop.Retries() {
		addFact(&list, "retry.attempts", retry.Attempts)
		if retry.PerTryTimeout.On() && hop.Time.Try != model.Unlimited {
			list = append(list, fact{"retry.per_try_timeout", hop.Time.Try.String(), retry.PerTryTimeout.At})
		}
		base, longest := retry.Backoff()
		list = append(list,
			fact{"retry.on", conditions(retry.On.Value), retry.On.At},
			fact{"retry.backoff.base", base.String(), retry.BackoffBase.At},
			fact{"retry.backoff.max", longest.String(), retry.BackoffMax.Pos()})
		addFact(&list, "retry.max_body_bytes", retry.MaxBodyBytes)
	}
	return list
}

func conditions(on model.RetryOn) string {
	var names []string
	if on.ConnectFailure {
		names = append(names, "connect-failure")
	}
	if on.Reset {
		names = append(names, "reset")
	}
	if on.Any5xx {
		names = append(names, "5xx")
	}
	for _, status := range on.Statuses {
		names = append(names, strconv.Itoa(status))
	}
	for _, code := range on.GRPCCodes {
		names = append(names, code.Name)
	}
	return strings.Join(names, ", ")
}

// timeoutReason says where a hop's timeout comes from.
func timeoutReason(hop *model.Hop) string {
	t := hop.Time
	switch {
	case hop.Callee.Protocol == model.TCP:
		return "tcp takes no timeout"
	case hop.Route.Streams():
		return "the route is streaming"
	case t.Limit == nil:
		return "no proxy enforces one, and none is stated"
	case t.Raised && !t.Cut():
		return fmt.Sprintf("%s's deadline (%s)", hop.Callee.Name, t.Limit.At)
	case !t.Cut() && t.Limit.At.IsZero():
		return "built-in"
	case !t.Cut():
		return fmt.Sprintf("%s (%s)", t.Limit.Layer, t.Limit.At)
	}
	reserve := fmt.Sprintf("less %s's reserve of %s (%s)", hop.Caller.Name, hop.Caller.Reserve.Value, hop.Caller.Reserve.At)
	if deadline := t.Available.Deadline; deadline != nil {
		return fmt.Sprintf("%s's deadline of %s (%s), %s", hop.Caller.Name, deadline.Value, deadline.At, reserve)
	}
	above := t.Available.Above
	return fmt.Sprintf("the %s of one attempt of %s, %s", above.Time.Try, above, reserve)
}
