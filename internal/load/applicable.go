package load

import (
	"fmt"

	"github.com/retrymesh/retrymesh/internal/diag"
	"github.com/retrymesh/retrymesh/model"
)

// A setting written for one callee or route is refused if it cannot apply
// there. One inherited from defaults speaks for many, and applies where it can.

type placedName struct {
	name string
	at   model.Pos
}

func refuseWritten(findings *diag.List, why string, settings ...placedName) {
	for _, setting := range settings {
		if !setting.at.IsZero() {
			findings.Add(notApplicable(setting.name, setting.at, why))
		}
	}
}

func checkProtocol(call model.Call, callee *model.Service, findings *diag.List) {
	switch callee.Protocol {
	case model.TCP:
		refuseWritten(findings, callee.Name+" speaks tcp, so the proxy sees connections and no requests",
			placedName{"timeout", call.Timeout.Pos()},
			placedName{"min_attempt", call.MinAttempt.Pos()},
			placedName{"max_requests", call.Breaker.MaxRequests.Pos()},
			placedName{"open_after", call.Breaker.OpenAfter.Pos()},
			placedName{"open_for", call.Breaker.OpenFor.Pos()},
			placedName{"percent", call.Budget.Percent.Pos()},
			placedName{"burst", call.Budget.Burst.Pos()},
			placedName{"initial", call.Budget.Initial.Pos()},
		)
	case model.HTTP:
		if codes := call.Retry.On.Or(model.RetryOn{}).GRPCCodes; len(codes) > 0 {
			refuseWritten(findings, fmt.Sprintf("it is a gRPC status, and %s speaks http", callee.Name),
				placedName{fmt.Sprintf("%q", codes[0].Name), call.Retry.On.At})
		}
	}
}

func checkStreaming(call model.Call, route *model.Route, findings *diag.List) {
	if route.Streams() {
		refuseWritten(findings, fmt.Sprintf("route %q is streaming, so only idle_timeout limits it", route.Name),
			placedName{"timeout", call.Timeout.Pos()},
			placedName{"per_try_timeout", call.Retry.PerTryTimeout.Pos()},
		)
	}
}
