package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/retrymesh/retrymesh/internal/report"
)

func explainCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain PATH...",
		Short: "Show each hop's settings, why, and the line that each came from",
		Args:  needPaths,
	}
	var policy policyFlags
	policy.register(cmd)
	focus := policy.addFocusFlag(cmd)
	format := addFormatFlag(cmd, "text", map[string]func(io.Writer, report.Explanation) error{
		"text": report.ExplainText,
		"json": report.ExplainJSON,
	})
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		plan, service, err := policy.focused(cmd, paths, *focus)
		if err != nil {
			return err
		}
		return format.write(cmd, report.Explanation{Plan: plan, Service: service})
	}
	return cmd
}
