// Package describe puts a plan into words, for explain to show and for diff to compare.
package describe

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/retrymesh/retrymesh/model"
)

// Fact is one setting that is in force, and the line it came from.
type Fact struct {
	Name, Value string
	At          model.Pos
}

func add[T any](list *[]Fact, name string, setting *model.Setting[T]) {
	switch {
	case setting.On():
		*list = append(*list, Fact{name, fmt.Sprint(setting.Value), setting.At})
	case setting != nil:
		*list = append(*list, Fact{name, "off", setting.At})
	}
}

// Link returns the settings that hold for every route of a dependency.
func Link(link *model.Link) (list []Fact) {
	if !link.Caller.Enforcing() {
		return nil
	}
	call, requests := link.Call, link.Callee.Protocol != model.TCP
	add(&list, "connect_timeout", call.ConnectTimeout)
	add(&list, "connect_attempts", call.ConnectAttempts)
	if budget := call.Budget; link.MayRetry() && budget.Enabled.Value {
		add(&list, "retry_budget.percent", budget.Percent)
		add(&list, "retry_budget.burst", budget.Burst)
		list = append(list, Fact{"retry_budget.initial", strconv.Itoa(budget.InitialTokens()), budget.Initial.Pos()})
	} else if link.MayRetry() {
		add(&list, "retry_budget.enabled", budget.Enabled)
	}
	add(&list, "circuit_breaker.max_connections", call.Breaker.MaxConnections)
	add(&list, "circuit_breaker.max_pending_requests", call.Breaker.MaxPendingRequests)
	if requests {
		add(&list, "circuit_breaker.max_requests", call.Breaker.MaxRequests)
		if add(&list, "circuit_breaker.open_after", call.Breaker.OpenAfter); call.Breaker.OpenAfter.On() {
			add(&list, "circuit_breaker.open_for", call.Breaker.OpenFor)
		}
	}
	if outlier := call.Outlier; outlier.Enabled.Value {
		add(&list, "outlier_detection.consecutive_failures", outlier.ConsecutiveFailures)
		add(&list, "outlier_detection.ejection_time", outlier.EjectionTime)
		add(&list, "outlier_detection.max_ejected_percent", outlier.MaxEjectedPercent)
		add(&list, "outlier_detection.count", outlier.Count)
	} else {
		add(&list, "outlier_detection.enabled", outlier.Enabled)
	}
	return list
}

// Hop returns the settings that hold for one route, besides its timeout.
func Hop(hop *model.Hop) (list []Fact) {
	add(&list, "app_attempts", hop.AppAttempts)
	if !hop.Caller.Enforcing() {
		return list
	}
	add(&list, "idle_timeout", hop.Call.IdleTimeout)
	if hop.Callee.Protocol != model.TCP {
		add(&list, "min_attempt", hop.Call.MinAttempt)
	}
	if retry := hop.Call.Retry; hop.MostAttempts() > 1 {
		if hop.Retries() {
			add(&list, "retry.attempts", retry.Attempts)
		} else {
			list = append(list, Fact{"retry by provenance", "once", hop.Callee.Provenance.At})
		}
		if hop.Retries() && retry.PerTryTimeout.On() && hop.Time.Try != model.Unlimited {
			list = append(list, Fact{"retry.per_try_timeout", hop.Time.Try.String(), retry.PerTryTimeout.At})
		}
		base, longest := retry.Backoff()
		list = append(list,
			repeated(hop),
			Fact{"retry.on", conditions(retry.On.Value), retry.On.At},
			Fact{"retry.backoff.base", base.String(), retry.BackoffBase.At},
			Fact{"retry.backoff.max", longest.String(), retry.BackoffMax.Pos()})
		add(&list, "retry.max_body_bytes", retry.MaxBodyBytes)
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

// repeated says which of a hop's requests are retried.
func repeated(hop *model.Hop) Fact {
	route, fact := hop.Route, Fact{Name: "retried requests", Value: "all"}
	switch {
	case route.IdempotencyKey.On():
		fact.Value, fact.At = "those with "+route.IdempotencyKey.Value, route.IdempotencyKey.At
	case route.Idempotent.On():
		fact.At = route.Idempotent.At
	case route.IsCatchAll() || slices.ContainsFunc(route.Patterns, func(p model.Pattern) bool { return !slices.Contains(model.SafeMethods, p.Method) }):
		fact.Value = "safe methods"
	}
	return fact
}
