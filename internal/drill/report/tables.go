package report

import (
	"fmt"
	"slices"

	"github.com/retrymesh/retrymesh/internal/drill"
	"github.com/retrymesh/retrymesh/internal/drill/measure"
	"github.com/retrymesh/retrymesh/internal/drill/scenario"
)

// table is a heading and its rows.
type table [][]string

// pruned drops the columns that have nothing to say.
func (t table) pruned() table {
	kept := make(table, len(t))
	for column := range t[0] {
		if slices.ContainsFunc(t[1:], func(row []string) bool { return row[column] != "-" }) {
			for i, row := range t {
				kept[i] = append(kept[i], row[column])
			}
		}
	}
	return kept
}

// grouped brings together the rows that have the same first cell, and shows that cell once.
func (t table) grouped() table {
	var names []string
	groups := map[string]table{}
	for _, row := range t[1:] {
		name := row[0]
		if groups[name] == nil {
			names = append(names, name)
		} else {
			row[0] = ""
		}
		groups[name] = append(groups[name], row)
	}
	grouped := table{t[0]}
	for _, name := range names {
		grouped = append(grouped, groups[name]...)
	}
	return grouped
}

func phaseTable(result *drill.Result) table {
	t := table{{"Phase", "Arm", "Hits at " + result.Watched, "Bound", "Amplification", "Served", "p99 served", "Peak queue", "Recovery"}}
	for i, phase := range result.Scenario.Phases {
		for _, arm := range result.Arms {
			users, service := arm.Phases[i].Users, arm.Phases[i].Service(result.Watched)
			name, queue := phase.Name, fmt.Sprint(service.PeakQueue)
			if len(arm.Phases) == 1 {
				name = "-"
			}
			if result.Scenario.Stubs[result.Watched].Slots == 0 {
				queue = "-"
			}
			if len(phase.Traffic) > 0 {
				t = append(t, []string{
					name, string(arm.Name), fmt.Sprint(service.Attempts), boundOf(service.Calls), fmt.Sprintf("%.2fx", service.Amplification),
					fmt.Sprintf("%d of %d", users.Served, users.FirstAttempts), p99(users.ServedLatency), queue, recoveryOf(users),
				})
			}
		}
	}
	return t.pruned()
}

func sweepTable(results []*drill.Result) table {
	t := table{{"Failed service", "Healthy calls", "Hits: unguarded", "Hits: old", "Hits: policy", "Hits: control", "Bound", "Verdict"}}
	for _, result := range results {
		last := result.Arms[len(result.Arms)-1].Total.Service(result.Watched)
		row := []string{result.Watched, fmt.Sprint(last.Healthy)}
		for _, name := range []scenario.Arm{scenario.Unguarded, scenario.Old, scenario.Policy, scenario.Control} {
			hits := "-"
			if arm := result.Arm(name); arm != nil {
				hits = fmt.Sprint(arm.Total.Service(result.Watched).Attempts)
			}
			row = append(row, hits)
		}
		t = append(t, append(row, boundOf(last.Calls), string(result.Verdict)))
	}
	return t.pruned()
}

func hopTable(result *drill.Result, phase int) table {
	t := table{{
		"Hop", "Arm", "First attempts", "All attempts", "Bound", "Served", "Retries made", "Rescued", "Retries refused",
		"Admission refusals", "Breaker refusals", "Timeouts", "Served p50", "Served p99", "Refused p99", "Failed p99", "Recovery",
	}}
	add := func(name string, arm scenario.Arm, c measure.Calls) {
		median := "-"
		if c.ServedLatency != nil {
			median = c.ServedLatency.P50.String()
		}
		t = append(t, cells(name, arm, c.FirstAttempts, c.Attempts, boundOf(c), c.Served, c.Retries, c.Rescued, c.RefusedRetries,
			c.AdmissionRefusals, c.BreakerRefusals, c.Timeouts, median, p99(c.ServedLatency), p99(c.RefusedLatency), p99(c.FailedLatency), recoveryOf(c)))
	}
	for _, arm := range result.Arms {
		add("users", arm.Name, arm.Phases[phase].Users)
	}
	for _, arm := range result.Arms {
		for _, hop := range arm.Phases[phase].Hops {
			add(hop.Name, arm.Name, hop.Calls)
		}
	}
	return t.grouped().pruned()
}

func serviceTable(result *drill.Result, phase int) table {
	t := table{{"Service", "Arm", "Hits", "Peak queue", "Peak concurrency", "Attempts abandoned", "Work after the caller left"}}
	for _, arm := range result.Arms {
		for _, s := range arm.Phases[phase].Services {
			t = append(t, cells(s.Name, arm.Name, s.Attempts, s.PeakQueue, s.PeakConcurrency, s.Abandoned, s.WastedWork))
		}
	}
	return t.grouped()
}

func linkTable(result *drill.Result) table {
	t := table{{"Dependency", "Arm", "Stubs received", "Proxies sent", "First attempts", "Retries", "Admission refusals", "Rescued", "Retries refused", "Timeouts"}}
	for _, arm := range result.Arms {
		for _, link := range arm.Links {
			p := link.Proxies
			t = append(t, cells(link.Caller+" -> "+link.Callee, arm.Name, link.Stubs.Attempts, link.Sent(),
				p.FirstAttempts, p.Retries, p.AdmissionRefusals, p.Rescued, p.RefusedRetries, p.Timeouts))
		}
	}
	return t.grouped()
}

func cells(values ...any) (row []string) {
	for _, value := range values {
		row = append(row, fmt.Sprint(value))
	}
	return row
}
