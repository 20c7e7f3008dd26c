package load

import (
	"slices"

	"github.com/retrymesh/retrymesh/model"
)

var (
	usageAttributes = []string{"during", "background", "app_attempts", "accept"}

	dependencySchema = &schema{
		name:       "dependency",
		label:      "SERVICE",
		attributes: slices.Concat([]string{"listen", "calls"}, usageAttributes, callAttributes),
		blocks:     callBlocks(retrySchema, dependencyRouteSchema),
	}
	dependencyRouteSchema = &schema{
		name:       "route",
		label:      "NAME",
		attributes: slices.Concat(usageAttributes, routeCallAttributes),
		blocks:     []*schema{retrySchema},
		misplaced:  notPerRoute,
	}
)

// dependencyBlock is a dependency whose callee has yet to be found.
type dependencyBlock struct {
	callee  model.Name
	listen  *model.Address
	calls   *model.Setting[[]model.Name]
	usage   model.Usage
	routes  []dependencyRoute
	damaged bool

	// What it last resolved to with no fault, less the callee, which would keep a whole old mesh alive.
	resolved        *model.Dependency
	resolvedAgainst *model.Route // the callee's catch-all, which is new each time that its file is decoded
}

type dependencyRoute struct {
	name  model.Name
	usage model.Usage
}

func decodeDependency(b *body, caller *serviceBlock) *dependencyBlock {
	faultsBefore := len(b.findings)
	b.layer = model.InDependency
	d := &dependencyBlock{
		callee: b.label,
		listen: readListen(b, "listen"),
		calls:  readSome(b, "calls", "Leave calls out to allow every route, or remove the dependency.", name),
		usage:  decodeUsage(b, caller),
	}
	b.each("route", func(b *body) {
		b.layer = model.InDependencyRoute
		d.routes = append(d.routes, dependencyRoute{b.label, decodeUsage(b, caller)})
	})
	d.damaged = b.faulty || len(b.findings) > faultsBefore
	return d
}

func decodeUsage(b *body, caller *serviceBlock) model.Usage {
	if caller.service.Proxy == nil {
		// Its timeout and retry block still tell analysis what the caller does and wants.
		b.refuse(caller.service.Name+" has no proxy to enforce it", "listen", "min_attempt", "idle_timeout",
			"connect_timeout", "connect_attempts", "retry_budget", "circuit_breaker", "outlier_detection")
	}
	return model.Usage{
		At:          b.at,
		During:      decodeDuring(b, caller),
		AppAttempts: read(b, "app_attempts", integer(1, 1000)),
		Call:        decodeCall(b),
		Accept:      decodeAccept(b),
	}
}

func decodeDuring(b *body, caller *serviceBlock) *model.Setting[[]*model.Route] {
	during := readSome(b, "during", "If no request makes these calls, write background = true.", name)
	background := read(b, "background", boolean)
	switch {
	case background.Or(false) && during != nil:
		b.errorf(codeConflictingAttr, during.At, "during names routes that make a background call").
			Notef(background.At, "this says that no request makes it").
			Helpf("If requests make the call too, remove background.")
	case background.Or(false):
		return &model.Setting[[]*model.Route]{Layer: b.layer, At: background.At}
	case during != nil:
		if routes := caller.routes.findAll(during.Value, &b.findings); len(routes) > 0 {
			return &model.Setting[[]*model.Route]{Value: routes, Layer: b.layer, At: during.At}
		}
	case background != nil && b.layer == model.InDependencyRoute:
		// It undoes the dependency's background = true.
		return &model.Setting[[]*model.Route]{Value: caller.service.Routes, Layer: b.layer, At: background.At}
	}
	return nil
}
