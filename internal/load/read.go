package load

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/retrymesh/retrymesh/internal/diag"
	"github.com/retrymesh/retrymesh/model"
)

// Options says where a mesh is.
type Options struct {
	Paths    []string // files, and folders to search
	Vars     []string // as name=value; these override VarFiles
	VarFiles []string // later ones override earlier ones

	SpareVars  bool // a value for a variable that the policy does not declare is no fault
	Companions bool // also take *.drill.hcl and *.vars.hcl, for a caller that wants only their text
}

// Input is all that [Load] needs, read from disk.
type Input struct {
	Policies  []File // sorted by name
	VarFiles  []File
	Vars      map[string]string
	SpareVars bool
	Folders   []string  // every folder in which a change could alter the input
	Findings  diag.List // files that could not be read
}

// Text returns the contents of the named policy or variables file, or nil.
func (in *Input) Text(name string) []byte {
	if i, found := slices.BinarySearchFunc(in.Policies, name, func(f File, name string) int { return strings.Compare(f.Name, name) }); found {
		return in.Policies[i].Text
	}
	for _, file := range in.VarFiles {
		if file.Name == name {
			return file.Text
		}
	}
	return nil
}

// Read finds and reads the files. It fails only if the options themselves are
// wrong, as when a path does not exist; a bad file within a folder is a finding.
func Read(opts Options) (*Input, error) { return new(Cache).Read(opts) }

// Read is [Read], opening only the files that may have changed since last time.
func (c *Cache) Read(opts Options) (*Input, error) {
	r := reader{
		Input: &Input{Vars: map[string]string{}, SpareVars: opts.SpareVars}, companions: opts.Companions,
		cache: c, kept: make(map[string]readFileAt, len(c.read)), seen: make(map[string]bool, len(c.read)),
	}
	for _, assignment := range opts.Vars {
		name, value, ok := strings.Cut(assignment, "=")
		if !ok {
			return nil, fmt.Errorf("--var %q: write name=value", assignment)
		}
		r.Vars[name] = value
	}
	for _, name := range opts.VarFiles {
		file, err := readFile(name)
		if err != nil {
			return nil, fmt.Errorf("--var-file %s: %w", name, cause(err))
		}
		r.VarFiles = append(r.VarFiles, file)
		r.Folders = append(r.Folders, filepath.Dir(name))
	}
	// Sorted, so that a file with two names is known by the same one whatever the order of the paths.
	paths := slices.Compact(slices.Sorted(slices.Values(opts.Paths)))
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			return nil, err
		}
		if !info.IsDir() && !hasPolicySuffix(path) {
			return nil, fmt.Errorf("%s is not a policy file: its name must end in .hcl or .hcl.json", path)
		}
		r.visit(filepath.Clean(path))
	}
	r.followLinks()
	c.read = r.kept
	switch nowhere := (model.Pos{File: strings.Join(paths, ", ")}); {
	case len(r.Findings) > 0:
	case len(r.Policies) == 0:
		r.Findings.Add(diag.Errorf(codeNoPolicy, nowhere, "no policy file found")).
			Helpf("Policies end in .hcl or .hcl.json. Dotfiles, *.drill.hcl and *.vars.hcl are skipped.")
	case !opts.Companions && !slices.ContainsFunc(r.Policies, func(f File) bool { return len(bytes.TrimSpace(f.Text)) > 0 }):
		r.Findings.Add(diag.Errorf(codeNoPolicy, nowhere, "every policy file is empty")).
			Helpf("A write may have failed. If a mesh with no services is meant, write mesh {}.")
	}
	slices.SortFunc(r.Policies, func(a, b File) int { return strings.Compare(a.Name, b.Name) })
	slices.Sort(r.Folders)
	r.Folders = slices.Compact(r.Folders)
	return r.Input, nil
}
