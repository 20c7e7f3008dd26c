package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/retrymesh/retrymesh/internal/control"
	"github.com/retrymesh/retrymesh/internal/status"
	"github.com/retrymesh/retrymesh/model"
)

const statusPollInterval = 200 * time.Millisecond

func statusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status [PATH...]",
		Short: "Say whether a change has landed: each proxy in sync, behind, or rejecting and why",
		Long: `Asks a running control plane whether every connected proxy has its policy.
With PATHs, that policy must also be the one in those files.

It exits with 0 if the policy has landed, 1 if it has not, and 2 if there is no answer.`,
		Example: "  xds status\n  xds status policies/shop --wait 1m",
	}
	var policy policyFlags
	policy.register(cmd)
	address := addressFlag{Address: model.Address{Host: "127.0.0.1", Port: 18001}}
	cmd.Flags().Var(&address, "http", "the control plane's HTTP port")
	wait := cmd.Flags().Duration("wait", 0, "keep asking for up to this `long`, until it has landed")
	format := addFormatFlag(cmd, "text", map[string]func(io.Writer, *status.Report) error{"text": status.Text, "json": status.JSON})
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		version, err := expectedVersion(cmd, &policy, paths)
		if err != nil {
			return err
		}
		report, err := awaitLanding(cmd.Context(), address.Address, version, *wait)
		if err != nil {
			return fmt.Errorf("no status from %s, where xds serve should have its --http port: %w", address.Address, err)
		}
		if err := format.write(cmd, report); err != nil || report.Landed {
			return err
		}
		return errFailed
	}
	return cmd
}

// expectedVersion is empty if any will do.
func expectedVersion(cmd *cobra.Command, policy *policyFlags, paths []string) (string, error) {
	if len(paths) == 0 {
		if len(policy.vars)+len(policy.varFiles) > 0 {
			return "", errors.New("variables need a PATH whose policy they belong to")
		}
		return "", nil
	}
	result, err := compileValid(cmd, policy.options(paths))
	if err != nil {
		return "", err
	}
	return control.Version(result.Input), nil
}

func awaitLanding(ctx context.Context, address model.Address, version string, wait time.Duration) (*status.Report, error) {
	for deadline := time.Now().Add(wait); ; time.Sleep(statusPollInterval) {
		report, err := status.Fetch(ctx, address.String())
		if err == nil && version != "" {
			report.Expect(version)
		}
		if err == nil && report.Landed || !time.Now().Before(deadline) {
			return report, err
		}
	}
}
