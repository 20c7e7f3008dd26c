package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/retrymesh/retrymesh/internal/change"
	"github.com/retrymesh/retrymesh/internal/compile"
	"github.com/retrymesh/retrymesh/internal/report"
)

func diffCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "diff OLD NEW",
		Short:   "Show what a change to the policy does to retries, timeouts and proxies",
		Example: "  git worktree add /tmp/base main\n  xds diff /tmp/base/policies policies --fail-on lost-retries",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) != 2 {
				return fmt.Errorf("name two policy files or folders: %s", cmd.UseLine())
			}
			return nil
		},
	}
	var policy policyFlags
	policy.register(cmd)
	gate := change.LostRetries.String()
	failOn := cmd.Flags().String("fail-on", "", "exit 1 on this kind of `change`: "+gate)
	completeFlag(cmd, "fail-on", cobra.FixedCompletions([]string{gate}, cobra.ShellCompDirectiveNoFileComp))
	format := addFormatFlag(cmd, "text", map[string]func(io.Writer, *change.Diff) error{
		"text":     report.DiffText,
		"markdown": report.DiffMarkdown,
		"json":     report.DiffJSON,
	})
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if *failOn != "" && *failOn != gate {
			return fmt.Errorf("--fail-on takes %s, not %q", gate, *failOn)
		}
		var sides [2]change.Policy
		for i, side := range []string{"old", "new"} {
			options := policy.options(paths[i : i+1])
			options.SpareVars = side == "old" // the change may be the one that declares a variable
			result, err := compile.Files(options)
			if err != nil {
				return err
			}
			if result.Plan == nil {
				fmt.Fprintf(cmd.ErrOrStderr(), "The %s policy is invalid, so there is nothing to compare.\n\n", side)
				return refuse(cmd, result)
			}
			sides[i] = change.Policy{Input: result.Input, Plan: result.Plan, Findings: result.Findings}
		}
		diff := change.Compare(sides[0], sides[1])
		if err := format.write(cmd, diff); err != nil {
			return err
		}
		if *failOn == gate && len(diff.Of(change.LostRetries)) > 0 {
			return errFailed
		}
		return nil
	}
	return cmd
}
