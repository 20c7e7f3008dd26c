package load

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/retrymesh/retrymesh/internal/diag"
	"github.com/retrymesh/retrymesh/model"
)

// reader finds the files under some paths.
type reader struct {
	*Input
	cache          *Cache
	kept           map[string]readFileAt // for the cache
	companions     bool
	seen           map[string]bool // real paths, so that links neither loop nor repeat a file
	links          []string        // followed last, so that a file goes by its own name if it is found by that
	entries, bytes int
	gaveUp         bool
}

func (r *reader) visit(path string) {
	if info, err := os.Lstat(path); err == nil && info.Mode()&fs.ModeSymlink != 0 {
		r.links = append(r.links, path)
		return
	}
	r.take(path)
}

func (r *reader) followLinks() {
	for i := 0; i < len(r.links); i++ {
		r.take(r.links[i])
	}
}

func (r *reader) take(path string) {
	target, info, err := follow(path)
	r.takeAs(path, target, info, err)
}

// takeAs takes what was found at path, whose real path is target.
func (r *reader) takeAs(path, target string, info fs.FileInfo, err error) {
	if r.entries++; r.overLimit(path) {
		return
	}
	if err != nil {
		if r.wants(path) {
			r.unreadable(path, err)
		}
		return
	}
	if r.seen[target] || !info.IsDir() && !r.wants(path) {
		return
	}
	r.seen[target] = true
	switch {
	case info.IsDir():
		r.takeFolder(path, target)
	case !info.Mode().IsRegular():
		r.unreadable(path, errors.New("not a regular file"))
	default:
		r.Folders = append(r.Folders, filepath.Dir(path), filepath.Dir(target))
		r.takeFile(path, info)
	}
}

func (r *reader) takeFolder(path, target string) {
	r.Folders = append(r.Folders, path)
	entries, err := os.ReadDir(path)
	if err != nil {
		r.unreadable(path, err)
	}
	for _, entry := range entries {
		switch name := entry.Name(); {
		case r.gaveUp || strings.HasPrefix(name, "."):
		case entry.Type()&fs.ModeSymlink != 0:
			r.links = append(r.links, filepath.Join(path, name))
		default: // its real path follows from the folder's, which spares a system call for each part of it
			info, err := entry.Info()
			r.takeAs(filepath.Join(path, name), filepath.Join(target, name), info, err)
		}
	}
}

func (r *reader) takeFile(path string, info fs.FileInfo) {
	switch file, err := r.cache.file(path, info, r.kept); {
	case errors.Is(err, errLargeFile):
		r.Findings.Add(tooLarge(model.Pos{File: path}, "cannot read it: %v", err)).Helpf(splitTheFile)
	case err != nil:
		r.unreadable(path, err)
	default:
		r.bytes += len(file.Text)
		r.Policies = append(r.Policies, file)
		r.overLimit(path)
	}
}

// overLimit ends the search if it has gone too far, and reports whether it is over.
func (r *reader) overLimit(path string) bool {
	if !r.gaveUp && (r.entries > mostEntries || r.bytes > largestInput) {
		r.gaveUp, r.Policies = true, nil
		r.Findings.Add(tooLarge(model.Pos{File: path}, "the search stopped here, after more than %d files and folders or %d MiB", mostEntries, largestInput>>20)).
			Helpf("Name only the folders that hold policies, and look for a link that leads out of them.")
	}
	return r.gaveUp
}

func (r *reader) unreadable(path string, err error) {
	r.Findings.Add(diag.Errorf(codeUnreadable, model.Pos{File: path}, "cannot read it: %v", cause(err)))
}

// cause leaves out the path, which the message has already.
func cause(err error) error {
	if wrapper, ok := errors.AsType[*fs.PathError](err); ok {
		return wrapper.Err
	}
	return err
}

// follow returns the real, absolute path behind any links, and what is there.
func follow(path string) (string, fs.FileInfo, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", nil, err
	}
	absolute, err := filepath.Abs(path)
	if err != nil {
		return "", nil, err
	}
	target, err := filepath.EvalSymlinks(absolute)
	return target, info, err
}

func hasPolicySuffix(path string) bool {
	return strings.HasSuffix(strings.TrimSuffix(path, ".json"), ".hcl")
}

func (r *reader) wants(path string) bool {
	name := strings.TrimSuffix(path, ".json")
	companion := strings.HasSuffix(name, ".drill.hcl") || strings.HasSuffix(name, ".vars.hcl")
	return hasPolicySuffix(path) && (r.companions || !companion)
}
