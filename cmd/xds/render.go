package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/retrymesh/retrymesh/envoy"
)

func renderCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "render PATH... --service NAME",
		Short: "Write a static Envoy config that runs with no control plane",
		Args:  needPaths,
	}
	var policy policyFlags
	policy.register(cmd)
	name := cmd.Flags().String("service", "", "the `service` that the Envoy runs beside")
	admin := addressFlag{toBind: true}
	cmd.Flags().Var(&admin, "admin", "where Envoy serves its admin pages (default: nowhere)")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if *name == "" {
			return errors.New("name the service that the Envoy runs beside, with --service")
		}
		plan, err := policy.plan(cmd, paths)
		if err != nil {
			return err
		}
		service, err := findService(plan, *name)
		if err != nil {
			return err
		}
		if service.Proxy == nil {
			return fmt.Errorf("%s has proxied = false, so there is no Envoy to configure", service.Name)
		}
		for _, dependency := range service.Dependencies {
			if source := dependency.Callee.Discovery; source != nil {
				return fmt.Errorf("%s: %s calls %s, whose discovery needs a control plane; use xds serve, or list its endpoints in the policy",
					source.At, service.Name, dependency.Callee.Name)
			}
		}
		opts := envoy.Options{Service: service.Name, NodeID: service.Name, Admin: admin.Address}
		return writeBootstrap(cmd, envoy.Static(opts, plan.Caller(service.Name)))
	}
	return cmd
}
