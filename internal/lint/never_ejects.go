package lint

import (
	"github.com/retrymesh/retrymesh/internal/diag"
	"github.com/retrymesh/retrymesh/model"
)

var neverEjects = Rule{Code: "never-ejects", Severity: diag.Warning, Waivable: true, check: checkNeverEjects}

// Envoy ejects a host only if the share of ejected hosts then stays within max_ejected_percent.
func checkNeverEjects(plan *model.Plan, r *reporter) {
	for link := range plan.Links() {
		outlier, callee := link.Call.Outlier, link.Callee
		if !link.Caller.Enforcing() || !outlier.Enabled.Value || len(link.Hops) == 0 {
			continue
		}
		percent, hosts, path := outlier.MaxEjectedPercent, len(callee.Endpoints), link.Hops[:1]
		switch {
		case percent.Value == 0:
			if r.isNewFor(nil, percent.At, path) {
				r.onPath(percent.At, path, "max_ejected_percent = 0 lets no host be ejected").
					Helpf("Raise it, or write enabled = false if that is meant.")
			}
		case hosts == 0 || callee.UsesDNS() || hosts*percent.Value >= 100:
			// How many hosts DNS or discovery will find is not known here.
		case hosts > 1:
			if r.isNewFor(callee, percent.At, path) {
				r.onPath(percent.At, path, "no host of %s can be ejected: one of %d is more than %d%%", callee.Name, hosts, percent.Value).
					Notef(callee.Endpoints[0].At, "its %d hosts", hosts).
					Helpf("Raise max_ejected_percent to %d or more.", (100+hosts-1)/hosts)
			}
		default:
			// Keeping a lone host is the intended default, so only settings written for this callee are in vain.
			if at := ejectionPos(link.Dependency.Call.Over(callee.Callers).Outlier); !at.IsZero() && r.isNewFor(callee, at, path) {
				r.onPath(at, path, "%s has one host, which is never ejected, so this has no effect", callee.Name).
					Notef(callee.Endpoints[0].At, "its only host").
					Helpf("Remove the outlier_detection settings. To fail fast while the host is down, use circuit_breaker's open_after.")
			}
		}
	}
}

// ejectionPos is the first line that tunes ejection, or nowhere.
func ejectionPos(o model.Outlier) (first model.Pos) {
	for _, at := range []model.Pos{o.Enabled.Pos(), o.ConsecutiveFailures.Pos(), o.EjectionTime.Pos(), o.MaxEjectedPercent.Pos(), o.Count.Pos()} {
		if first.IsZero() || !at.IsZero() && at.Compare(first) < 0 {
			first = at
		}
	}
	return first
}
