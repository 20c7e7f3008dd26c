package control

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/retrymesh/retrymesh/internal/diag"
	"github.com/retrymesh/retrymesh/internal/overlay"
	"github.com/retrymesh/retrymesh/model"
)

const (
	// The file is polled, which works however it is written and wherever it is mounted.
	suspendInterval = 100 * time.Millisecond
	// liftAfter is how long a name must be gone, so that rewriting the file lets no retry through.
	liftAfter = 500 * time.Millisecond

	largestSuspendFile = 1 << 20
)

// suspendFile lists the services to which retries are stopped. A missing file lists none.
type suspendFile struct {
	path   string
	listed map[string]listing
}

type listing struct {
	line int
	gone time.Time // since when the file has been without it, if it is
}

// poll reads the file. If it cannot, the list stays as it was.
func (f *suspendFile) poll() error {
	if f.path == "" {
		return nil
	}
	text, err := readSmall(f.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return flagError("--suspend-file", err)
	}
	now, listed := time.Now(), parseSuspended(string(text))
	for name, old := range f.listed {
		if old.gone.IsZero() {
			old.gone = now
		}
		if _, still := listed[name]; !still && now.Sub(old.gone) < liftAfter {
			listed[name] = old
		}
	}
	f.listed = listed
	return nil
}

func readSmall(path string) ([]byte, error) {
	switch info, err := os.Stat(path); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular(): // opening a pipe would block
		return nil, fmt.Errorf("%s is not a regular file", path)
	case info.Size() > largestSuspendFile:
		return nil, fmt.Errorf("%s is larger than %d MiB", path, largestSuspendFile>>20)
	}
	text, err := os.ReadFile(path)
	if bytes.IndexByte(text, 0) >= 0 {
		return nil, fmt.Errorf("%s is not UTF-8 text", path)
	}
	return text, err
}

// parseSuspended is lenient, because the file is written in a hurry: spaces and commas separate names too.
func parseSuspended(text string) map[string]listing {
	listed := map[string]listing{}
	text = strings.NewReplacer("\uFEFF", "", "\r\n", "\n", "\r", "\n").Replace(text)
	for i, line := range strings.Split(text, "\n") {
		line, _, _ = strings.Cut(line, "#")
		for _, name := range strings.FieldsFunc(line, func(c rune) bool { return unicode.IsSpace(c) || strings.ContainsRune(`,"'`, c) }) {
			listed[name] = listing{line: i + 1}
		}
	}
	return listed
}

func (f *suspendFile) services() []string { return slices.Sorted(maps.Keys(f.listed)) }

// check reports the first name that is no service. The others are suspended all the same.
func (f *suspendFile) check(mesh *model.Mesh) error {
	for _, name := range f.services() {
		if entry := f.listed[name]; name != overlay.Everything && entry.gone.IsZero() && mesh.Service(name) == nil {
			return errors.New(strings.TrimSpace(fmt.Sprintf("%s:%d: the policy has no service %.80q. %s", f.path, entry.line, name, diag.Suggest(name, mesh.Names()))))
		}
	}
	return nil
}
