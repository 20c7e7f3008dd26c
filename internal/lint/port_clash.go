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
	}
}

func portUses(s *model.Service) []portUse {
	if s.Proxy == nil {
		return nil
	}
	uses := []portUse{{s.Proxy.Listen, "outbound calls"}}
	if inbound := s.Proxy.Inbound; inbound != nil {
		uses = append(uses, portUse{inbound.Listen, "inbound requests"})
		// Forwarding to a port of the proxy's own would send requests round for ever.
		target := inbound.ForwardTo
		if target.Host == "localhost" {
			target.Host = "127.0.0.1"
		}
		if target.IP().IsLoopback() {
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
