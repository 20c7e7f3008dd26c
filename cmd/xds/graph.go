package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/retrymesh/retrymesh/internal/diagram"
)

func graphCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "graph PATH...",
		Short:   "Draw the call graph, with the hops that own retries marked",
		Example: "  xds graph policies/shop > shop.svg",
		Args:    needPaths,
	}
	var policy policyFlags
	policy.register(cmd)
	focus := policy.addFocusFlag(cmd)
	format := addFormatFlag(cmd, "svg", map[string]func(io.Writer, *diagram.Graph) error{
		"svg":     diagram.SVG,
		"dot":     diagram.DOT,
		"mermaid": diagram.Mermaid,
	})
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		plan, service, err := policy.focused(cmd, paths, *focus)
		if err != nil {
			return err
		}
		return format.write(cmd, diagram.New(plan, service))
	}
	return cmd
}
