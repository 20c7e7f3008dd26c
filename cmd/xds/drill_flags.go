package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/retrymesh/retrymesh/internal/compile"
	"github.com/retrymesh/retrymesh/internal/drill"
	"github.com/retrymesh/retrymesh/internal/drill/scenario"
	"github.com/retrymesh/retrymesh/internal/load"
	"github.com/retrymesh/retrymesh/model"
)

// drillFlags are the flags that say which drills to run.
type drillFlags struct {
	policy            policyFlags
	fail              string
	scenarios         []string
	against           []string
	arms              []string
	requests, workers int
}

func (f *drillFlags) register(cmd *cobra.Command) {
	f.policy.register(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.fail, "fail", "", "make this `service` fail every attempt")
	flags.IntVar(&f.requests, "requests", 10, "how many requests enter at each place above a failed service")
	flags.StringArrayVar(&f.scenarios, "scenario", nil, "play the scenario in this `file`; may be repeated")
	flags.StringArrayVar(&f.against, "against", nil, "also run the old policy at this `path`, to compare")
	flags.StringSliceVar(&f.arms, "arms", nil, "run only these `arms`, of unguarded, policy and control")
	flags.IntVar(&f.workers, "workers", 1, "worker threads in each Envoy")
}

func (f *drillFlags) sweeps() bool { return f.fail == "" && len(f.scenarios) == 0 }

func (f *drillFlags) check(cmd *cobra.Command, paths []string) error {
	const mostRequests, mostWorkers = 1_000_000, 64
	for _, arm := range f.arms {
		if !slices.Contains(scenario.ChosenArms, scenario.Arm(arm)) {
			return fmt.Errorf("--arms: unknown arm %q; expected unguarded, policy or control", arm)
		}
	}
	// The loader would skip it, and another drill would pass in its place.
	if i := slices.IndexFunc(paths, func(path string) bool { return strings.Contains(filepath.Base(path), ".drill.hcl") }); i >= 0 && len(f.scenarios) == 0 {
		return fmt.Errorf("%s is a scenario; to play it, write --scenario before it, and name the policy too", paths[i])
	}
	switch {
	case f.requests < 1 || f.requests > mostRequests:
		return fmt.Errorf("--requests must be from 1 to %d", mostRequests)
	case f.workers < 1 || f.workers > mostWorkers:
		return fmt.Errorf("--workers must be from 1 to %d", mostWorkers)
	case len(f.scenarios) > 0 && (f.fail != "" || cmd.Flags().Changed("requests")):
		return errors.New("a scenario has its own faults and traffic, so --scenario cannot go with --fail or --requests")
	case cmd.Flags().Changed("fail") && f.fail == "":
		return errors.New("--fail needs the name of a service")
	}
	return nil
}

// prepare finds every fault that it can before the first drill starts.
func (f *drillFlags) prepare(cmd *cobra.Command, paths []string) (drills []*drill.Drill, err error) {
	if err := f.check(cmd, paths); err != nil {
		return nil, err
	}
	plan, err := f.policy.plan(cmd, paths)
	if err != nil {
		return nil, err
	}
	var old *model.Plan
	if len(f.against) > 0 {
		if old, err = f.oldPlan(cmd); err != nil {
			return nil, err
		}
	}
	add := func(s *scenario.Scenario) error {
		if len(f.arms) > 0 {
			s.Arms = nil
			for _, arm := range f.arms {
				s.Arms = append(s.Arms, scenario.Arm(arm))
			}
		}
		d, err := drill.Prepare(s, plan, old)
		drills = append(drills, d)
		return err
	}
	if len(f.scenarios) > 0 {
		err = f.eachScenario(cmd, plan, add)
	} else {
		err = f.eachOutage(plan, add)
	}
	return drills, err
}

func (f *drillFlags) oldPlan(cmd *cobra.Command) (*model.Plan, error) {
	options := f.policy.options(f.against)
	options.SpareVars = true // the change may be the one that declares a variable
	result, err := compileValid(cmd, options)
	if err != nil {
		return nil, fmt.Errorf("--against: %w", err)
	}
	return result.Plan, nil
}

func (f *drillFlags) eachScenario(cmd *cobra.Command, plan *model.Plan, add func(*scenario.Scenario) error) error {
	var scenarios []*scenario.Scenario
	all := &compile.Result{Input: &load.Input{}}
	for _, name := range f.scenarios {
		file, err := load.ReadFile(name)
		if err != nil {
			return fmt.Errorf("--scenario %w", err)
		}
		s, findings := drill.LoadScenario(file, plan, f.workers)
		scenarios, all.Findings, all.Input.Policies = append(scenarios, s), append(all.Findings, findings...), append(all.Input.Policies, file)
	}
	if len(all.Findings) > 0 {
		slices.SortFunc(all.Input.Policies, func(a, b load.File) int { return strings.Compare(a.Name, b.Name) })
		return refuse(cmd, all)
	}
	for _, s := range scenarios {
		if err := add(s); err != nil {
			return err
		}
	}
	return nil
}

func (f *drillFlags) eachOutage(plan *model.Plan, add func(*scenario.Scenario) error) error {
	services, nothing := plan.Mesh.Services, errors.New("no service calls another, so there is nothing to drill")
	if f.fail != "" {
		service, err := findService(plan, f.fail)
		if err != nil {
			return err
		}
		services, nothing = []*model.Service{service}, fmt.Errorf("no other service calls %s, so its failure would show nothing", f.fail)
	}
	for _, service := range services {
		s, err := drill.Outage(plan, service, f.requests)
		if s != nil {
			nothing, err = nil, add(s)
		}
		if err != nil {
			return err
		}
	}
	return nothing
}
