package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/retrymesh/retrymesh/internal/compile"
	"github.com/retrymesh/retrymesh/internal/diag"
	"github.com/retrymesh/retrymesh/internal/load"
	"github.com/retrymesh/retrymesh/internal/report"
	"github.com/retrymesh/retrymesh/model"
)

// policyFlags are the flags of every command that reads a policy.
type policyFlags struct {
	vars, varFiles []string
}

func (p *policyFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&p.vars, "var", nil, "set a variable, as `name=value`")
	cmd.Flags().StringArrayVar(&p.varFiles, "var-file", nil, "set variables from an HCL or JSON `file`")
}

func (p *policyFlags) options(paths []string) load.Options {
	return load.Options{Paths: paths, Vars: p.vars, VarFiles: p.varFiles}
}

// plan is compileValid for a command that needs only the plan.
func (p *policyFlags) plan(cmd *cobra.Command, paths []string) (*model.Plan, error) {
	result, err := compileValid(cmd, p.options(paths))
	if err != nil {
		return nil, err
	}
	return result.Plan, nil
}

// compileValid compiles a policy for a command that needs a valid one. If it has errors they go to stderr.
func compileValid(cmd *cobra.Command, options load.Options) (*compile.Result, error) {
	result, err := compile.Files(options)
	if err == nil && result.Plan == nil {
		return nil, refuse(cmd, result)
	}
	return result, err
}

// refuse explains why a policy cannot be used.
func refuse(cmd *cobra.Command, result *compile.Result) error {
	if err := report.FindingsText(cmd.ErrOrStderr(), report.Validation{Input: result.Input, Findings: result.Findings}); err != nil {
		return err
	}
	return errFailed
}

func needPaths(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return fmt.Errorf("name a policy file or folder: %s", cmd.UseLine())
	}
	return nil
}

// findService returns the service that a flag names.
func findService(plan *model.Plan, name string) (*model.Service, error) {
	if s := plan.Mesh.Service(name); s != nil {
		return s, nil
	}
	return nil, fmt.Errorf("%s", strings.TrimSpace(fmt.Sprintf("the policy has no service %q. %s", name, diag.Suggest(name, plan.Mesh.Names()))))
}
