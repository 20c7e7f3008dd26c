package lint

import (
	"cmp"
	"strings"

	"github.com/retrymesh/retrymesh/internal/diag"
	"github.com/retrymesh/retrymesh/model"
)

var hostClash = Rule{Code: "host-clash", Severity: diag.Error, check: checkHostClash}

// Only services that one proxy calls can clash: two teams may well use a name for different things.
func checkHostClash(plan *model.Plan, r *reporter) {
	type claim struct {
		service *model.Service
		at      model.Pos
	}
	for _, caller := range plan.Callers {
		if caller.Service.Proxy == nil {
			continue
		}
		claims := map[string]claim{}
		for _, link := range caller.Links {
			callee := link.Callee
			if callee.Protocol == model.TCP {
				continue
			}
			for _, host := range append([]model.Name{{Text: strings.ToLower(callee.Name), At: callee.At}}, callee.Hosts...) {
				first := cmp.Or(claims[host.Text], claim{callee, host.At})
				claims[host.Text] = first
				if first.service != callee {
					r.report(host.At, nil, "the host %q means both %s and %s", host.Text, first.service.Name, callee.Name).
						Notef(first.at, "%s has it too", first.service.Name).
						Notef(link.Dependency.At, "%s calls both", caller.Service.Name).
						Helpf("A proxy routes by Host, so each can mean only one of its dependencies.")
				}
			}
		}
	}
}
