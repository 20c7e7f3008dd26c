package status

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/retrymesh/retrymesh/internal/telemetry"
	"github.com/retrymesh/retrymesh/model"
	"github.com/retrymesh/retrymesh/translate"
)

// dependency is a row of the page: what the plan allows beside what proxies report.
type dependency struct {
	*telemetry.Traffic
	link      *model.Link // nil for inbound and undeclared calls
	Suspended bool
	Level     level
}

// dependencies returns the rows that concern focus, or all of them, worst first.
func dependencies(plan *model.Plan, traffic []telemetry.Traffic, suspended []string, focus string) (rows []*dependency) {
	reported := map[[2]string]*telemetry.Traffic{}
	add := func(t *telemetry.Traffic, link *model.Link) {
		if focus == "" || focus == t.Caller || focus == t.Callee {
			row := &dependency{Traffic: t, link: link, Suspended: slices.Contains(suspended, t.Callee) || slices.Contains(suspended, "*")}
			row.Level = row.judge()
			rows = append(rows, row)
		}
	}
	for i := range traffic {
		if t := &traffic[i]; t.Callee == translate.InboundCluster || t.Callee == translate.UndeclaredCluster {
			add(t, nil)
		} else {
			reported[[2]string{t.Caller, t.Callee}] = t
		}
	}
	for link := range plan.Links() {
		t := reported[[2]string{link.Caller.Name, link.Callee.Name}]
		if t == nil {
			t = &telemetry.Traffic{Caller: link.Caller.Name, Callee: link.Callee.Name}
		}
		add(t, link)
	}
	// Rows with nothing wrong are by name, so that they keep still.
	slices.SortFunc(rows, func(a, b *dependency) int {
		return cmp.Or(cmp.Compare(b.Level, a.Level), cmp.Compare(b.harm(), a.harm()), cmp.Compare(a.Caller, b.Caller), cmp.Compare(a.Callee, b.Callee))
	})
	return rows
}

// judge is bad when a tenth of the calls fail or are repeated, and notable from a hundredth.
func (d *dependency) judge() level {
	r := &d.Recent
	troubled := max(r.Retries+sum(r.RefusedRetries), r.ServerErrors, r.Timeouts, r.AdmissionRefusals, sum(r.StoppedCalls))
	switch {
	case d.Now.OpenBreakers > 0, troubled > 0 && troubled*10 >= r.FirstAttempts:
		return bad
	case troubled > 0 && troubled*100 >= r.FirstAttempts, r.UndeclaredCalls+sum(r.LostContext) > 0, d.Now.HealthyHosts < d.Now.Hosts:
		return notable
	}
	return fine
}

// harm puts the hop that is retrying above those that only pass its failures up, and rows with no figures last.
func (d *dependency) harm() int {
	switch {
	case d.Level != fine:
		return d.Recent.Retries
	case d.Now.Proxies == 0:
		return -1
	}
	return 0
}

func sum(counts map[string]int) (total int) {
	for _, n := range counts {
		total += n
	}
	return total
}

// Special names a callee that is no service.
func (d *dependency) Special() string {
	return map[string]string{translate.InboundCluster: "its inbound calls", translate.UndeclaredCluster: "undeclared hosts"}[d.Callee]
}

// Attempts is the most that the policy allows.
func (d *dependency) Attempts() int {
	if d.link == nil {
		return 1
	}
	return mostAttempts(d.link)
}

// Owns tells an owner from a hop that has only a second chance.
func (d *dependency) Owns() bool { return d.link != nil && d.link.Retries() }

func mostAttempts(link *model.Link) int {
	most := 1
	for _, hop := range link.Hops {
		most = max(most, hop.MostAttempts())
	}
	return most
}

// Why says of each route why it is retried or not.
func (d *dependency) Why() string {
	var lines []string
	if d.link != nil {
		for _, hop := range d.link.Hops {
			lines = append(lines, hop.Route.Name+": "+hop.Reason())
		}
	}
	return strings.Join(lines, "\n")
}

// Silence says why there can be no figures, if there cannot.
func (d *dependency) Silence() string {
	switch {
	case d.link != nil && d.link.Caller.Proxy == nil:
		return d.Caller + " has no proxy"
	case d.Now.Proxies == 0 && d.Recent.FirstAttempts == 0 && d.Level == fine && d.link != nil:
		return "no figures have reached this replica"
	}
	return ""
}

// Rate is calls a second.
func (d *dependency) Rate() float64 { return float64(d.Recent.FirstAttempts) / d.Span.Seconds() }

// Troubles lists the failures and refusals.
func (d *dependency) Troubles() (troubles []string) {
	add := func(n int, what string) {
		if n > 0 {
			troubles = append(troubles, fmt.Sprint(n, " ", what))
		}
	}
	r := &d.Recent
	add(r.ServerErrors, "ended in 5xx")
	add(r.Timeouts, "timed out")
	add(r.StoppedCalls["attempts"], "used every attempt")
	add(r.StoppedCalls["unavailable"], "found it unavailable")
	add(r.AdmissionRefusals, "refused: capacity")
	add(r.StoppedCalls["breaker"], "refused: breaker")
	for _, reason := range slices.Sorted(maps.Keys(r.RefusedRetries)) {
		add(r.RefusedRetries[reason], "not retried: "+strings.ReplaceAll(reason, "_", " "))
	}
	add(r.OversizeRequests, "too large to retry")
	add(r.UndeclaredCalls, "undeclared")
	add(sum(r.LostContext), "lost their provenance")
	return troubles
}
