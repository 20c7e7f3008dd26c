package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/retrymesh/retrymesh/internal/compile"
	"github.com/retrymesh/retrymesh/internal/format"
	"github.com/retrymesh/retrymesh/internal/load"
)

func fmtCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fmt PATH...",
		Short: "Format policy files, and list those that changed",
		Args:  needPaths,
	}
	check := cmd.Flags().Bool("check", false, "change nothing, and fail if any file would change")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		in, err := load.Read(load.Options{Paths: paths, Companions: true})
		if err != nil {
			return err
		}
		findings, unformatted := in.Findings, false
		for _, file := range in.Policies {
			text, faults := format.File(file)
			if findings = append(findings, faults...); text == nil {
				continue
			}
			if *check {
				unformatted = true
			} else if err := format.Replace(file.Name, text); err != nil {
				return err
			}
			fmt.Fprintln(cmd.OutOrStdout(), file.Name)
		}
		switch {
		case len(findings) > 0:
			return refuse(cmd, &compile.Result{Input: in, Findings: findings.Sorted()})
		case unformatted:
			return errFailed
		}
		return nil
	}
	return cmd
}
