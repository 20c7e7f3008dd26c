package drill

import (
	"github.com/retrymesh/retrymesh/internal/drill/scenario"
	"github.com/retrymesh/retrymesh/internal/drill/workload"
	"github.com/retrymesh/retrymesh/model"
)

// Outage is the scenario in which a service fails every attempt, while some
// requests enter at each place above it. It is nil if no other service calls it.
//
// It has no control arm, since nobody has said that its load is a healthy one.
func Outage(plan *model.Plan, service *model.Service, requests int) (*scenario.Scenario, error) {
	const mostLanes = 10
	entries, err := workload.EntriesAbove(plan, service.Name)
	if len(entries) == 0 {
		return nil, err
	}
	fault := scenario.Fault{Service: service.Name}
	fault.Fail(service.Protocol)
	phase := scenario.Phase{Name: "outage", Faults: []scenario.Fault{fault}}
	for _, entry := range entries {
		phase.Traffic = append(phase.Traffic, scenario.Traffic{Entry: entry, Requests: requests, Lanes: min(requests, mostLanes)})
	}
	return &scenario.Scenario{
		Name: service.Name + " fails", Focus: service.Name, MaxLag: scenario.DefaultMaxLag,
		Arms: []scenario.Arm{scenario.Unguarded, scenario.Policy}, Phases: []scenario.Phase{phase},
	}, nil
}
