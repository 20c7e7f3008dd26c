package rig

import (
	"github.com/retrymesh/retrymesh/internal/overlay"
	"github.com/retrymesh/retrymesh/model"
)

// Layout is where each replica of each running service is, by the service's name.
type Layout map[string][]overlay.Placement

// Place reserves every port that some replicas of a service need.
func (p *Ports) Place(service *model.Service, replicas int) (placed []overlay.Placement, err error) {
	reserve := func() (address model.Address) {
		if err == nil {
			address, err = p.Reserve()
		}
		return address
	}
	endpoints := make([]model.Address, replicas)
	for i := range replicas {
		at := overlay.Placement{Endpoints: endpoints, App: reserve(), Dependencies: map[string]model.Address{}}
		endpoints[i] = at.App
		if service.Proxy != nil {
			at.Listen = reserve()
			if service.Proxy.Inbound != nil {
				at.Inbound = reserve()
				endpoints[i] = at.Inbound
			}
		}
		for _, dependency := range service.Dependencies {
			if dependency.Listen != nil {
				at.Dependencies[dependency.Callee.Name] = reserve()
			}
		}
		placed = append(placed, at)
	}
	return placed, err
}

// replica places the nth replica of each service, or its last if it has fewer.
func (l Layout) replica(n int) map[string]overlay.Placement {
	placed := map[string]overlay.Placement{}
	for name, replicas := range l {
		placed[name] = replicas[min(n, len(replicas)-1)]
	}
	return placed
}
