package ads

import (
	"sync"

	"github.com/retrymesh/retrymesh/model"
	"github.com/retrymesh/retrymesh/translate"
)

// Lookup returns the hosts of a service that uses discovery, and whether its source has ever loaded.
type Lookup func(*model.Service) (hosts []model.Address, loaded bool)

// discovered holds the assignments of the services that use discovery, each marshalled once for all its callers.
type discovered struct {
	pool *pool

	mu     sync.Mutex
	lookup Lookup
	mesh   *model.Mesh
	packed map[string]*resource
}

func usesDiscovery(service *model.Service) bool { return service != nil && service.Discovery != nil }

func (d *discovered) setMesh(mesh *model.Mesh) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if mesh != d.mesh {
		d.mesh, d.packed = mesh, map[string]*resource{}
	}
}

func (d *discovered) forget(service string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.packed, service)
}

// assignment is nil unless the service's source has loaded.
func (d *discovered) assignment(name string) *resource {
	d.mu.Lock()
	defer d.mu.Unlock()
	if service := d.mesh.Service(name); d.packed[name] == nil && usesDiscovery(service) && d.lookup != nil {
		if hosts, loaded := d.lookup(service); loaded {
			d.packed[name] = d.pool.pack(endpoints, name, translate.Assignment(name, hosts))
		}
	}
	return d.packed[name]
}

// fill returns s with the latest hosts of its callees, and the names of those for which there are none to be had.
func (d *discovered) fill(s *snapshot) (filled *snapshot, missing []string) {
	var found resources
	for _, link := range s.caller().Links {
		if !usesDiscovery(link.Callee) {
			continue
		}
		if r := d.assignment(link.Callee.Name); r != nil {
			found = append(found, r)
		} else {
			missing = append(missing, link.Callee.Name)
		}
	}
	if len(found) == 0 {
		return s, missing
	}
	return s.with(endpoints, found.plus(s.resources[endpoints])), missing
}
