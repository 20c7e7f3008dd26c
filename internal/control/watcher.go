package control

import (
	"errors"
	"io/fs"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/fsnotify/fsnotify"

	"github.com/retrymesh/retrymesh/internal/load"
)

// watcher hints that the policy files may have changed. It watches folders, since editors replace files.
type watcher struct {
	changed chan struct{}
	log     *slog.Logger
	events  *fsnotify.Watcher // nil if the system has none to give
	done    chan struct{}
	named   []string // the paths in the options, which may themselves be replaced
	warned  bool

	mu       sync.Mutex
	folders  map[string]bool // in which any name may matter
	outliers map[string]bool // the named paths, in folders where nothing else does
}

func newWatcher(options load.Options, log *slog.Logger) *watcher {
	w := &watcher{changed: make(chan struct{}, 1), log: log, done: make(chan struct{}), named: slices.Concat(options.Paths, options.VarFiles)}
	events, err := fsnotify.NewWatcher()
	if err != nil {
		w.warn(err)
		return w
	}
	w.events = events
	go w.relay()
	return w
}

func (w *watcher) close() {
	if w.events != nil {
		_ = w.events.Close()
		<-w.done
	}
}

func (w *watcher) relay() {
	defer close(w.done)
	for {
		select {
		case event, open := <-w.events.Events:
			if !open {
				return
			}
			if !w.matters(event) {
				continue
			}
		case _, open := <-w.events.Errors: // events were lost
			if !open {
				return
			}
		}
		select {
		case w.changed <- struct{}{}:
		default:
		}
	}
}

// matters spares a reading for each line of a log that is kept beside the policy.
func (w *watcher) matters(event fsnotify.Event) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.outliers[event.Name] || w.folders[event.Name] {
		return true
	}
	return w.folders[filepath.Dir(event.Name)] && (event.Op != fsnotify.Write || strings.Contains(filepath.Base(event.Name), ".hcl"))
}

// cover watches just the folders that bear on in, which is nil if it could not be read. It reports whether any is new.
func (w *watcher) cover(in *load.Input) (added bool) {
	if w.events == nil {
		return false
	}
	folders, outliers, wanted := map[string]bool{}, map[string]bool{}, map[string]bool{}
	if in != nil {
		for _, folder := range in.Folders {
			folder = resolve(folder)
			folders[folder], wanted[folder] = true, true
		}
	}
	for _, path := range w.named {
		path, _ = filepath.Abs(path)
		parent := resolve(filepath.Dir(path))
		outliers[filepath.Join(parent, filepath.Base(path))], wanted[parent] = true, true
	}
	w.mu.Lock()
	w.folders, w.outliers = folders, outliers
	w.mu.Unlock()

	for _, folder := range w.events.WatchList() {
		if !wanted[folder] {
			_ = w.events.Remove(folder) // fails only if it has gone
		}
		delete(wanted, folder)
	}
	before := len(w.events.WatchList())
	for folder := range wanted {
		if err := w.events.Add(folder); err != nil && !errors.Is(err, fs.ErrNotExist) {
			w.warn(err)
		}
	}
	return len(w.events.WatchList()) > before
}

func (w *watcher) warn(err error) {
	if !w.warned {
		w.warned = true
		w.log.Warn("cannot watch for file events, so an edit may take longer to be seen", "within", rereadInterval, "error", err)
	}
}

// resolve gives a folder one name. A watch on a link would stay with the old target when the link is swapped.
func resolve(folder string) string {
	folder, _ = filepath.Abs(folder)
	if target, err := filepath.EvalSymlinks(folder); err == nil {
		return target
	}
	return folder
}
