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
		Example: "  xds bootstrap --service web > web.yaml\n  envoy -c web.yaml --disable-hot-restart",
		Args:    cobra.NoArgs,
	}
	var opts envoy.Options
	xds := addressesFlag{all: []model.Address{{Host: "127.0.0.1", Port: 18000}}}
	admin := addressFlag{Address: model.Address{Host: "127.0.0.1", Port: 9901}, toBind: true}
	cmd.Flags().StringVar(&opts.Service, "service", "", "the `service` that the Envoy runs beside")
	cmd.Flags().StringVar(&opts.NodeID, "node-id", "", "the proxy's name, by which it is known after a restart (default: this host's)")
	cmd.Flags().Var(&xds, "xds", "the control plane; repeat it for each replica")
	cmd.Flags().Var(&admin, "admin", "where Envoy serves its admin pages; each proxy on a machine needs its own")
	var tls model.TLS
	cmd.Flags().StringVar(&tls.CertFile, "tls-cert", "", "the proxy's certificate `file`, which must name the service")
	cmd.Flags().StringVar(&tls.KeyFile, "tls-key", "", "the proxy's private key `file`")
	cmd.Flags().StringVar(&tls.CAFile, "tls-ca", "", "the `file` of authorities that sign the control plane's certificate")
	cmd.Flags().StringVar(&tls.ServerName, "tls-server-name", "", "the `name` in the control plane's certificate (default: the host in --xds)")
	cmd.Flags().StringVar(&opts.SDSDir, "sds-dir", "", "write two small files to this `folder`, with which Envoy reloads rotated certificates")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if opts.Service == "" {
			return errors.New("name the service that the Envoy runs beside, with --service")
		}
		if opts.NodeID == "" {
			if opts.NodeID, err = os.Hostname(); err != nil {
				return fmt.Errorf("give a --node-id: %w", err)
			}
		}
		opts.XDS, opts.Replicas, opts.Admin = xds.all[0], xds.all[1:], admin.Address
		if tls != (model.TLS{}) || opts.SDSDir != "" {
			if tls.CertFile == "" || tls.KeyFile == "" || tls.CAFile == "" {
				return errPartialTLS
			}
			opts.TLS = &tls
		}
		if opts.SDSDir != "" {
			if err := envoy.WriteSecrets(opts); err != nil {
				return fmt.Errorf("--sds-dir: %w", err)
			}
		}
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
