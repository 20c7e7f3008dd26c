package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/retrymesh/retrymesh/internal/compile"
	"github.com/retrymesh/retrymesh/internal/report"
)

func validateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "validate PATH...",
		Short: "Report every fault in a policy",
		Args:  needPaths,
	}
	var policy policyFlags
	policy.register(cmd)
	format := addFormatFlag(cmd, "text", map[string]func(io.Writer, report.Validation) error{
		"text": report.FindingsText,
		"json": report.FindingsJSON,
	})
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		result, err := compile.Files(policy.options(paths))
		if err != nil {
			return err
		}
		validation := report.Validation{Input: result.Input, Findings: result.Findings, Valid: result.Plan != nil}
		if err := format.write(cmd, validation); err != nil || validation.Valid {
			return err
		}
		return errFailed
	}
	return cmd
}
