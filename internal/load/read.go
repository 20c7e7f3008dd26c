package load

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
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
}

// File is a file's name, as the user would write it, and its text.
type File struct {
	Name string
	Text []byte
}

// Input is all that [Load] needs, read from disk.
type Input struct {
	Policies []File // sorted by name
	VarFiles []File
	Vars     map[string]string
	Folders  []string  // every folder in which a change could alter the input
	Findings diag.List // files that could not be read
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
func Read(opts Options) (*Input, error) {
	r := reader{Input: &Input{Vars: map[string]string{}}, seen: map[string]bool{}}
	for _, assignment := range opts.Vars {
		name, value, ok := strings.Cut(assignment, "=")
		if !ok {
			return nil, fmt.Errorf("--var %q: write name=value", assignment)
		}
		r.Vars[name] = value
	}
	for _, name := range opts.VarFiles {
		text, err := readText(name)
		if err != nil {
			return nil, fmt.Errorf("--var-file: %w", err)
		}
		r.VarFiles = append(r.VarFiles, File{name, text})
		r.Folders = append(r.Folders, filepath.Dir(name))
	}
	// Sorted, so that a file with two names is known by the same one whatever the order of the paths.
	paths := slices.Sorted(slices.Values(opts.Paths))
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
	if len(r.Policies) == 0 && len(r.Findings) == 0 {
		r.Findings.Add(diag.Errorf(codeNoPolicy, model.Pos{File: strings.Join(paths, ", ")}, "no policy file found")).
			Helpf("Policies end in .hcl or .hcl.json. Dotfiles, *.drill.hcl and *.vars.hcl are skipped.")
	}
	slices.SortFunc(r.Policies, func(a, b File) int { return strings.Compare(a.Name, b.Name) })
	slices.Sort(r.Folders)
	r.Folders = slices.Compact(r.Folders)
	return r.Input, nil
}

type reader struct {
	*Input
	seen map[string]bool // real paths, so that links neither loop nor repeat a file
}

func (r *reader) visit(path string) {
	target, info, err := follow(path)
	if err != nil {
		if isPolicyName(path) {
			r.unreadable(path, err)
		}
		return
	}
	if r.seen[target] || !info.IsDir() && !isPolicyName(path) {
		return
	}
	r.seen[target] = true
	switch {
	case info.IsDir():
		r.visitFolder(path)
	case !info.Mode().IsRegular():
		r.unreadable(path, errors.New("not a regular file"))
	default:
		r.Folders = append(r.Folders, filepath.Dir(path), filepath.Dir(target))
		text, err := readText(path)
		if err != nil {
			r.unreadable(path, err)
			return
		}
		r.Policies = append(r.Policies, File{path, text})
	}
}

func (r *reader) visitFolder(path string) {
	r.Folders = append(r.Folders, path)
	entries, err := os.ReadDir(path)
	if err != nil {
		r.unreadable(path, err)
	}
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			r.visit(filepath.Join(path, entry.Name()))
		}
	}
}

func (r *reader) unreadable(path string, err error) {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	r.Findings.Add(diag.Errorf(codeUnreadable, model.Pos{File: path}, "cannot read it: %v", err))
}

// follow returns the real, absolute path behind any links, and what is there.
func follow(path string) (string, fs.FileInfo, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return "", nil, err
	}
	target, err := filepath.EvalSymlinks(absolute)
	if err != nil {
		return "", nil, err
	}
	info, err := os.Stat(target)
	return target, info, err
}

func readText(path string) ([]byte, error) {
	text, err := os.ReadFile(path)
	return bytes.TrimPrefix(text, []byte("\ufeff")), err
}

func hasPolicySuffix(path string) bool {
	return strings.HasSuffix(strings.TrimSuffix(path, ".json"), ".hcl")
}

func isPolicyName(path string) bool {
	name := strings.TrimSuffix(path, ".json")
	return hasPolicySuffix(path) && !strings.HasSuffix(name, ".drill.hcl") && !strings.HasSuffix(name, ".vars.hcl")
}
