package main

import (
	"errors"
	"fmt"
	"os"

	bootstrapv3 "github.com/envoyproxy/go-control-plane/envoy/config/bootstrap/v3"
	"github.com/spf13/cobra"

	"github.com/retrymesh/retrymesh/envoy"
	"github.com/retrymesh/retrymesh/model"
)

func bootstrapCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "bootstrap --service NAME",
		Short:   "Write the config with which an Envoy finds the control plane",
		Example: "  xds bootstrap --service web > web.yaml\n  envoy -c web.yaml",
		Args:    cobra.NoArgs,
	}
	var opts envoy.Options
	xds := addressFlag{Address: model.Address{Host: "127.0.0.1", Port: 18000}}
	admin := addressFlag{Address: model.Address{Host: "127.0.0.1", Port: 9901}, toBind: true}
	cmd.Flags().StringVar(&opts.Service, "service", "", "the `service` that the Envoy runs beside")
	cmd.Flags().StringVar(&opts.NodeID, "node-id", "", "the proxy's name in logs (default: this host's)")
	cmd.Flags().Var(&xds, "xds", "the control plane")
	cmd.Flags().Var(&admin, "admin", "where Envoy serves its admin pages")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if opts.Service == "" {
			return errors.New("name the service that the Envoy runs beside, with --service")
		}
		if opts.NodeID == "" {
			if opts.NodeID, err = os.Hostname(); err != nil {
				return fmt.Errorf("give a --node-id: %w", err)
			}
		}
		opts.XDS, opts.Admin = xds.Address, admin.Address
		return writeBootstrap(cmd, envoy.Bootstrap(opts))
	}
	return cmd
}

func writeBootstrap(cmd *cobra.Command, bootstrap *bootstrapv3.Bootstrap) error {
	text, err := envoy.YAML(bootstrap)
	if err == nil {
		_, err = cmd.OutOrStdout().Write(text)
	}
	return err
}
