package main

import (
	"github.com/spf13/cobra"

	"github.com/retrymesh/retrymesh/internal/load"
	"github.com/retrymesh/retrymesh/model"
)

// addFocusFlag adds a --service flag that narrows what a command shows.
func (p *policyFlags) addFocusFlag(cmd *cobra.Command) *string {
	focus := cmd.Flags().String("service", "", "show only the calls that this `service` makes or receives")
	completeFlag(cmd, "service", p.completeService)
	return focus
}

// focused returns the plan, and the service with that name unless the name is empty.
func (p *policyFlags) focused(cmd *cobra.Command, paths []string, name string) (*model.Plan, *model.Service, error) {
	plan, err := p.plan(cmd, paths)
	if err != nil || name == "" {
		return plan, nil, err
	}
	service, err := findService(plan, name)
	return plan, service, err
}

// completeService offers the services of the paths typed so far.
func (p *policyFlags) completeService(_ *cobra.Command, paths []string, _ string) (names []string, _ cobra.ShellCompDirective) {
	if in, err := load.Read(p.options(paths)); err == nil {
		names = load.Load(in).Mesh.Names()
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

func completeFlag(cmd *cobra.Command, name string, complete cobra.CompletionFunc) {
	if err := cmd.RegisterFlagCompletionFunc(name, complete); err != nil {
		panic(err) // the flag was never added
	}
}
