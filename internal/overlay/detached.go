package overlay

import "github.com/retrymesh/retrymesh/model"

// Detached returns a service's plan without its pointers into the rest of the
// mesh. It translates alike, and can be kept without keeping a whole old plan alive.
func Detached(caller *model.Caller) *model.Caller {
	service := alone(caller.Service)
	detached := editLinks(caller, func(link *model.Link) {
		link.Caller, link.Callee, link.Dependency = service, alone(link.Callee), new(*link.Dependency)
		link.Dependency.Callee = link.Callee
		for _, hop := range link.Hops {
			hop.Caller, hop.Callee, hop.Dependency = link.Caller, link.Callee, link.Dependency
			hop.Because, hop.Time.Available.Above, hop.Provenance.Gap = nil, nil, nil
		}
	})
	detached.Service = service
	return detached
}

func alone(service *model.Service) *model.Service {
	copied := *service
	copied.Dependencies = nil
	return &copied
}
