package load

import "github.com/retrymesh/retrymesh/model"

var (
	callersSchema = &schema{
		name:       "callers",
		attributes: callAttributes,
		blocks:     callBlocks(sharedRetrySchema, callersRouteSchema),
	}
	callersRouteSchema = &schema{
		name:       "route",
		label:      "NAME",
		attributes: routeCallAttributes,
		blocks:     []*schema{sharedRetrySchema},
		misplaced:  notPerRoute,
	}
)

func decodeCallers(b *body, block *serviceBlock) {
	if b == nil {
		return
	}
	s := block.service
	b.layer = model.InCallers
	s.Callers, s.CallerRoutes = decodeCall(b), map[*model.Route]model.Call{}
	checkProtocol(s.Callers, s, &b.findings)
	b.each("route", func(b *body) {
		b.layer = model.InCallersRoute
		call := decodeCall(b)
		if route := block.routes.find(b.label, &b.findings); route != nil {
			s.CallerRoutes[route] = call
			checkProtocol(call, s, &b.findings)
			checkStreaming(call, route, &b.findings)
		}
	})
}
