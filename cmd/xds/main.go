// Command xds is retrymesh: an Envoy control plane that lets one hop on each call path retry.
package main

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// version is set by the linker in a release build.
var version string

// errFailed ends a command that ran and has said why the policy or the drill failed.
var errFailed = errors.New("failed")

func main() {
	switch err := rootCommand().Execute(); {
	case errors.Is(err, errFailed):
		os.Exit(1)
	case err != nil:
		fmt.Fprintln(os.Stderr, "xds:", err)
		os.Exit(2)
	}
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "xds",
		Short: "An Envoy control plane that stops retry storms",
		Long: `xds reads HCL policies, works out the one hop on each call path that may retry,
and serves the result to Envoy.

Exit codes: 0 success; 1 the policy or the drill failed; 2 the command could not run.`,
		Version:       buildVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see '%s --help'", err, cmd.CommandPath())
	})
	root.AddCommand(
		bootstrapCommand(),
		diffCommand(),
		drillCommand(),
		explainCommand(),
		fmtCommand(),
		graphCommand(),
		renderCommand(),
		serveCommand(),
		statusCommand(),
		validateCommand(),
	)
	return root
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); version == "" && ok {
		return info.Main.Version
	}
	return version
}
