// Package compile is the one pipeline from policy files to a plan. Every
// command calls it, so serve accepts exactly what validate does.
package compile

import (
	"github.com/retrymesh/retrymesh/internal/analysis"
	"github.com/retrymesh/retrymesh/internal/diag"
	"github.com/retrymesh/retrymesh/internal/lint"
	"github.com/retrymesh/retrymesh/internal/load"
	"github.com/retrymesh/retrymesh/model"
)

// Result is a compiled policy.
type Result struct {
	Input    *load.Input
	Plan     *model.Plan // nil if any finding is an error: a policy is taken whole or not at all
	Findings diag.List   // sorted
}

// Files reads a policy and compiles it. Its error is [load.Read]'s; faults in the policy are findings.
func Files(opts load.Options) (*Result, error) {
	in, err := load.Read(opts)
	if err != nil {
		return nil, err
	}
	return Input(in), nil
}

// Text compiles a policy that is one file's text.
func Text(name, text string) *Result {
	return Input(&load.Input{Policies: []load.File{{Name: name, Text: []byte(text)}}})
}

// Input compiles files that have been read.
func Input(in *load.Input) *Result { return Again(new(load.Cache), in) }

// Again is [Input] for a server, which parses only the files that cache has not seen as they are.
func Again(cache *load.Cache, in *load.Input) *Result {
	loaded := cache.Load(in)
	// What did load is judged too, so that one run reports every fault.
	plan := analysis.Analyze(loaded.Mesh)
	findings := loaded.Findings
	for _, finding := range lint.Check(plan) {
		echo := finding.Code == lint.CodeUnusedWaiver && len(loaded.Findings) > 0
		if !echo && loaded.Intact(finding.Path) {
			findings = append(findings, finding)
		}
	}
	result := &Result{Input: in, Findings: findings.Sorted()}
	if !result.Findings.HasErrors() {
		result.Plan = plan
	}
	return result
}
