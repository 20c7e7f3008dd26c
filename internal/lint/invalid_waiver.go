package lint

import (
	"slices"

	"github.com/retrymesh/retrymesh/internal/diag"
	"github.com/retrymesh/retrymesh/model"
)

// invalidWaiver is a function because its check reads the list of rules that holds it.
func invalidWaiver() Rule {
	return Rule{Code: "invalid-waiver", Severity: diag.Error, check: checkInvalidWaiver}
}

func checkInvalidWaiver(_ *model.Plan, r *reporter) {
	var waivable, binding []string
	for _, rule := range Rules() {
		if rule.Waivable {
			waivable = append(waivable, rule.Code)
		} else {
			binding = append(binding, rule.Code)
		}
	}
	for _, waiver := range r.waivers {
		switch {
		case slices.Contains(binding, waiver.Code):
			r.report(waiver.At, nil, "%s cannot be waived", waiver.Code).Helpf("Mend the fault, and remove this entry.")
		case !slices.Contains(waivable, waiver.Code):
			r.report(waiver.At, nil, "no finding that can be waived has the code %q", waiver.Code).Help = diag.Suggest(waiver.Code, waivable)
		}
	}
}

// waiversOf returns every entry of every accept attribute, in no fixed order.
func waiversOf(mesh *model.Mesh) (all model.Waivers) {
	for _, s := range mesh.Services {
		all = append(all, s.Accept...)
		for _, route := range s.Routes {
			all = append(all, route.Accept...)
		}
		for _, d := range s.Dependencies {
			all = append(all, d.Accept...)
			for _, usage := range d.Routes {
				all = append(all, usage.Accept...)
			}
		}
	}
	return all
}
