package load

import "github.com/retrymesh/retrymesh/model"

// Call settings are written in defaults, callers and dependency, and in part in their route blocks.
var (
	routeCallAttributes = []string{"timeout", "min_attempt", "idle_timeout"}
	callAttributes      = append([]string{"connect_timeout", "connect_attempts"}, routeCallAttributes...)

	budgetSchema  = &schema{name: "retry_budget", attributes: []string{"enabled", "percent", "burst", "initial"}}
	breakerSchema = &schema{
		name:       "circuit_breaker",
		attributes: []string{"max_requests", "max_connections", "max_pending_requests", "open_after", "open_for"},
	}
	outlierSchema = &schema{
		name:       "outlier_detection",
		attributes: []string{"enabled", "consecutive_failures", "ejection_time", "max_ejected_percent", "count"},
	}

	notPerRoute = map[string]string{
		"connect_timeout":   perCallee,
		"connect_attempts":  perCallee,
		"retry_budget":      perCallee,
		"circuit_breaker":   perCallee,
		"outlier_detection": perCallee,
	}
)

const perCallee = "It applies to all calls to a service, not to one route. Move it out of the route block."

func callBlocks(more ...*schema) []*schema {
	return append(more, budgetSchema, breakerSchema, outlierSchema)
}

func decodeCall(b *body) model.Call {
	budget, breaker, outlier := b.child("retry_budget"), b.child("circuit_breaker"), b.child("outlier_detection")
	return model.Call{
		Timeout:         read(b, "timeout", duration),
		MinAttempt:      read(b, "min_attempt", duration),
		IdleTimeout:     readOrOff(b, "idle_timeout", duration),
		ConnectTimeout:  read(b, "connect_timeout", duration),
		ConnectAttempts: read(b, "connect_attempts", attempts),
		Retry:           decodeRetry(b.child("retry")),
		Budget: model.Budget{
			Enabled: read(budget, "enabled", boolean),
			Percent: read(budget, "percent", percent),
			Burst:   read(budget, "burst", count),
			Initial: read(budget, "initial", integer(0, largestCount)),
		},
		Breaker: model.Breaker{
			MaxRequests:        readOrOff(breaker, "max_requests", limit),
			MaxConnections:     readOrOff(breaker, "max_connections", limit),
			MaxPendingRequests: readOrOff(breaker, "max_pending_requests", limit),
			OpenAfter:          readOrOff(breaker, "open_after", count),
			OpenFor:            read(breaker, "open_for", duration),
		},
		Outlier: model.Outlier{
			Enabled:             read(outlier, "enabled", boolean),
			ConsecutiveFailures: read(outlier, "consecutive_failures", count),
			EjectionTime:        read(outlier, "ejection_time", duration),
			MaxEjectedPercent:   read(outlier, "max_ejected_percent", integer(0, 100)),
			Count:               read(outlier, "count", oneOf(model.CountAll, model.CountLocal)),
		},
	}
}
