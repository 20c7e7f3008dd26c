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
	strict := cmd.Flags().Bool("strict", false, "fail on warnings too")
	format := addFormatFlag(cmd, "text", map[string]func(io.Writer, report.Validation) error{
		"text":   report.FindingsText,
		"json":   report.FindingsJSON,
		"sarif":  report.FindingsSARIF,
		"github": report.FindingsGitHub,
		"junit":  report.FindingsJUnit,
	})
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		result, err := compile.Files(policy.options(paths))
		if err != nil {
			return err
		}
		validation := report.Judge(result.Input, result.Findings, *strict)
		if err := format.write(cmd, validation); err != nil || validation.Valid {
			return err
		}
		return errFailed
	}
	return cmd
}
