package lint

import (
	"cmp"
	"slices"

	"github.com/retrymesh/retrymesh/internal/diag"
	"github.com/retrymesh/retrymesh/model"
)

var portClash = Rule{Code: "port-clash", Severity: diag.Error, check: checkPortClash}

type portUse struct {
	address model.Address
	user    string
}

func checkPortClash(plan *model.Plan, r *reporter) {
	for _, s := range plan.Mesh.Services {
		byPort := map[uint16][]portUse{}
		for _, use := range portUses(s) {
			taken := byPort[use.address.Port]
			if i := slices.IndexFunc(taken, func(other portUse) bool { return collide(use.address, other.address) }); i >= 0 {
				r.report(cmp.Or(use.address.At, s.At), nil, "%s needs port %d for both %s and %s", s.Name, use.address.Port, taken[i].user, use.user).
					Notef(taken[i].address.At, "also used here").Helpf("Give each its own port.")
			}
			byPort[use.address.Port] = append(taken, use)
		}
		checkLoops(s, r)
	}
}

// checkLoops finds a callee whose endpoint is its caller's own proxy, which would pass each call to itself.
func checkLoops(s *model.Service, r *reporter) {
	if s.Proxy == nil {
		return
	}
	for _, d := range s.Dependencies {
		for _, endpoint := range d.Callee.Endpoints {
			for _, listener := range []*model.Address{&s.Proxy.Listen, d.Listen} {
				if listener != nil && listener.Port == endpoint.Port && byIP(endpoint).IP().IsLoopback() && collide(byIP(endpoint), *listener) {
					r.report(endpoint.At, nil, "%s is where %s's own proxy listens, so its calls to %s would go round for ever", endpoint, s.Name, d.Callee.Name).
						Notef(listener.At, "it listens here").Helpf("Name the address at which %s itself listens.", d.Callee.Name)
				}
			}
		}
	}
}

func byIP(a model.Address) model.Address {
	if a.Host == "localhost" {
		a.Host = "127.0.0.1"
	}
	return a
}

func portUses(s *model.Service) []portUse {
	if s.Proxy == nil {
		return nil
	}
	uses := []portUse{{s.Proxy.Listen, "outbound calls"}}
	if inbound := s.Proxy.Inbound; inbound != nil {
		uses = append(uses, portUse{inbound.Listen, "inbound requests"})
		// Forwarding to a port of the proxy's own would send requests round for ever.
		if target := byIP(inbound.ForwardTo); target.IP().IsLoopback() {
			uses = append(uses, portUse{target, "the service itself"})
		}
	}
	for _, d := range s.Dependencies {
		if d.Listen != nil {
			uses = append(uses, portUse{*d.Listen, "calls to " + d.Callee.Name})
		}
	}
	return uses
}

func collide(a, b model.Address) bool {
	x, y := a.IP(), b.IP()
	return x == y || x.Is4() == y.Is4() && (x.IsUnspecified() || y.IsUnspecified())
}
