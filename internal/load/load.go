// Package load turns policy files into a [model.Mesh]. It reports every fault
// that it can in one run, and still returns what it understood.
package load

import (
	"bytes"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/retrymesh/retrymesh/internal/diag"
	"github.com/retrymesh/retrymesh/model"
)

// The codes of the faults that loading finds.
const (
	codeNoPolicy        = "no-policy"
	codeUnreadable      = "unreadable"
	codeEncoding        = "encoding"
	codeTooLarge        = "too-large"
	codeSyntax          = "syntax"
	codeExpression      = "invalid-expression"
	codeVariable        = "invalid-variable"
	codeUnknownAttr     = "unknown-attribute"
	codeUnknownBlock    = "unknown-block"
	codeMissing         = "missing-attribute"
	codeDuplicate       = "duplicate"
	codeInvalidValue    = "invalid-value"
	codeNotApplicable   = "not-applicable"
	codeUnknownService  = "unknown-service"
	codeUnknownRoute    = "unknown-route"
	codeNoEndpoints     = "no-endpoints"
	codeDuplicateMatch  = "duplicate-pattern"
	codeConflictingAttr = "conflicting-settings"
)

// Result is a loaded mesh and its faults.
type Result struct {
	Mesh     *model.Mesh // never nil; without whatever could not be understood
	Findings diag.List

	damage damage
}

// damage is the parts of a mesh that faults may have left different from what their authors meant.
type damage struct {
	everything   bool
	services     map[*model.Service]bool
	dependencies map[*model.Dependency]bool
}

// Intact reports whether the hops on a path were understood in full. A
// finding about other hops may be no more than an echo of a fault in loading.
func (r *Result) Intact(path model.Path) bool {
	return !slices.ContainsFunc(path, func(h *model.Hop) bool {
		d := r.damage
		return d.everything || d.services[h.Caller] || d.services[h.Callee] || d.dependencies[h.Dependency]
	})
}

// Load decodes what [Read] returned. It touches no file, so equal input gives an equal result.
func Load(in *Input) *Result { return new(Cache).Load(in) }

// Load is [Load], parsing only the files that differ from last time.
func (c *Cache) Load(in *Input) *Result {
	variables := c.settleVariables(in)
	findings := slices.Concat(in.Findings, variables.findings)

	// Each syntax tree is dropped as soon as it is decoded: they cost many times what the model does.
	files := make([]*policyFile, len(in.Policies))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	c.Parsed = 0
	for i, source := range in.Policies {
		if last, ok := c.decoded[source.Name]; ok && bytes.Equal(last.text, source.Text) {
			files[i] = last.policyFile
			continue
		}
		c.Parsed++
		group.Go(func() error {
			files[i] = decodeFile(source, variables.value)
			return nil
		})
	}
	_ = group.Wait() // faults are findings, not errors
	c.decoded = make(map[string]decodedFile, len(files))
	for i, source := range in.Policies {
		c.decoded[source.Name] = decodedFile{source.Text, files[i]}
	}

	result := link(files, findings)
	checkMeshSize(result)
	result.Findings = result.Findings.Sorted()
	return result
}
