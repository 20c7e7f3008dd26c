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
	service := cmd.Flags().String("service", "", "show only the calls that this `service` makes or receives")
	format := addFormatFlag(cmd, "text", map[string]func(io.Writer, report.Explanation) error{
		"text": report.ExplainText,
		"json": report.ExplainJSON,
	})
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		plan, err := policy.plan(cmd, paths)
		if err != nil {
			return err
		}
		explanation := report.Explanation{Plan: plan}
		if *service != "" {
			if explanation.Service, err = findService(plan, *service); err != nil {
				return err
			}
		}
		return format.write(cmd, explanation)
	}
	return cmd
}
