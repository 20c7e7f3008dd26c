package analysis

import (
	"cmp"
	"slices"
	"time"

	"github.com/retrymesh/retrymesh/model"
)

// builtIn is the lowest layer. What depends on the callee is added by builtInFor.
var builtIn = model.Call{
	Timeout:         model.Default(15 * time.Second),
	MinAttempt:      model.Default(10 * time.Millisecond),
	ConnectTimeout:  model.Default(time.Second),
	ConnectAttempts: model.Default(1),
	Retry: model.Retry{
		Attempts:     model.Default(3),
		On:           model.Default(model.RetryOn{ConnectFailure: true, Reset: true, Statuses: []int{502, 503, 504}}),
		MaxBodyBytes: model.Default(1 << 20),
		BackoffBase:  model.Default(25 * time.Millisecond),
	},
	Budget:  model.Budget{Enabled: model.Default(true), Percent: model.Default(10.0), Burst: model.Default(10)},
	Breaker: model.Breaker{OpenFor: model.Default(30 * time.Second)},
	Outlier: model.Outlier{
		Enabled:             model.Default(true),
		ConsecutiveFailures: model.Default(5),
		EjectionTime:        model.Default(30 * time.Second),
		MaxEjectedPercent:   model.Default(50),
		Count:               model.Default(model.CountAll),
	},
}

var (
	grpcRetryOn       = model.Default(model.RetryOn{ConnectFailure: true, Reset: true, GRPCCodes: []model.GRPCCode{model.GRPCUnavailable}})
	countLocal        = model.Default(model.CountLocal)
	streamIdleTimeout = model.Default(5 * time.Minute)
)

func builtInFor(callee *model.Service) model.Call {
	call := builtIn
	if callee.Protocol == model.GRPC {
		call.Retry.On = grpcRetryOn
	}
	// Errors that a service only passes up must not eject its healthy hosts.
	if slices.ContainsFunc(callee.Dependencies, func(d *model.Dependency) bool { return d.Callee.Protocol != model.TCP }) {
		call.Outlier.Count = countLocal
	}
	return call
}

// expand lists the links and hops of a mesh, each with its settings merged.
func expand(mesh *model.Mesh) *model.Plan {
	inherited := make(map[*model.Service]*model.Call, len(mesh.Services))
	for _, s := range mesh.Services {
		inherited[s] = new(s.Callers.Over(mesh.Defaults.Over(builtInFor(s))))
	}
	plan := &model.Plan{Mesh: mesh, Callers: make([]*model.Caller, len(mesh.Services))}
	for i, s := range mesh.Services {
		caller := &model.Caller{Service: s, Links: make([]*model.Link, len(s.Dependencies))}
		for j, d := range s.Dependencies {
			caller.Links[j] = newLink(s, d, inherited[d.Callee])
		}
		plan.Callers[i] = caller
	}
	return plan
}

func newLink(caller *model.Service, d *model.Dependency, inherited *model.Call) *model.Link {
	link := &model.Link{Caller: caller, Callee: d.Callee, Dependency: d, Call: d.Call.Over(*inherited), Hops: make([]*model.Hop, len(d.Calls))}
	hops := make([]model.Hop, len(d.Calls))
	for i, route := range d.Calls {
		hop := &hops[i]
		hop.Caller, hop.Callee, hop.Dependency, hop.Route = caller, d.Callee, d, route
		hop.Call, hop.During, hop.AppAttempts = link.Call, d.During, d.AppAttempts
		if offered, ok := d.Callee.CallerRoutes[route]; ok {
			hop.Call = d.Call.Over(offered.Over(*inherited))
		}
		if usage := d.Routes[route]; usage != nil {
			hop.Call = usage.Call.Over(hop.Call)
			hop.During = cmp.Or(usage.During, hop.During)
			hop.AppAttempts = cmp.Or(usage.AppAttempts, hop.AppAttempts)
		}
		if route.Streams() {
			hop.Call.IdleTimeout = cmp.Or(hop.Call.IdleTimeout, streamIdleTimeout)
		}
		link.Hops[i] = hop
	}
	return link
}
