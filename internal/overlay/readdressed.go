package overlay

import "github.com/retrymesh/retrymesh/model"

// Placement is where one replica of a service is, in place of all that its policy says.
type Placement struct {
	Endpoints    []model.Address          // of every replica, as callers reach them
	App          model.Address            // this replica's program
	Listen       model.Address            // its proxy's outbound listener
	Inbound      model.Address            // its proxy's inbound listener, if the policy gives it one
	Dependencies map[string]model.Address // by callee, for each dependency that has a port of its own
}

// Readdressed is the part of a plan that is placed, with no address of the
// policy's left in it. Other services go, and so do the calls to them. So does
// tls, whose files and names belong to the real hosts. Health checks stay.
func Readdressed(plan *model.Plan, placed map[string]Placement) *model.Plan {
	mesh := *plan.Mesh
	mesh.Services = nil
	for _, service := range plan.Mesh.Services {
		if at, ok := placed[service.Name]; ok {
			// The caller's copy, which another overlay may have changed.
			mesh.Services = append(mesh.Services, moved(plan.Caller(service.Name).Service, at))
		}
	}
	readdressed := &model.Plan{Mesh: &mesh}
	for _, service := range mesh.Services {
		caller := *plan.Caller(service.Name)
		links := caller.Links
		caller.Service, caller.Links = service, nil
		for _, link := range links {
			if mesh.Service(link.Callee.Name) != nil {
				caller.Links = append(caller.Links, link)
			}
		}
		readdressed.Callers = append(readdressed.Callers, editLinks(&caller, func(link *model.Link) {
			callee, dependency := mesh.Service(link.Callee.Name), new(*link.Dependency)
			dependency.Callee = callee
			if dependency.Listen != nil {
				dependency.Listen = new(placed[service.Name].Dependencies[callee.Name])
			}
			service.Dependencies = append(service.Dependencies, dependency)
			link.Caller, link.Callee, link.Dependency = service, callee, dependency
			for _, hop := range link.Hops {
				hop.Caller, hop.Callee, hop.Dependency = service, callee, dependency
			}
		}))
	}
	return readdressed
}

func moved(original *model.Service, at Placement) *model.Service {
	service := *original
	service.Endpoints, service.Discovery, service.TLS, service.Dependencies = at.Endpoints, nil, nil, nil
	if service.Proxy == nil {
		return &service
	}
	service.Proxy = new(*service.Proxy)
	service.Proxy.Listen = at.Listen
	if inbound := service.Proxy.Inbound; inbound != nil {
		service.Proxy.Inbound = &model.Inbound{Listen: at.Inbound, ForwardTo: at.App, MaxRequests: inbound.MaxRequests}
	}
	return &service
}
