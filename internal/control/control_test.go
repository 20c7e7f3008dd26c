package control

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/retrymesh/retrymesh/internal/ads"
	"github.com/retrymesh/retrymesh/internal/load"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var quiet = slog.New(slog.DiscardHandler)

// folder is a temporary one, in which any failure is the test's.
type folder struct {
	t    *testing.T
	root string
}

func newFolder(t *testing.T) folder { return folder{t, t.TempDir()} }

func (f folder) at(name string) string { return filepath.Join(f.root, name) }

func (f folder) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f folder) write(name, text string) {
	f.t.Helper()
	f.check(os.MkdirAll(filepath.Dir(f.at(name)), 0o755))
	f.check(os.WriteFile(f.at(name), []byte(text), 0o644))
}

// link makes or swaps a symlink in one step, as Kubernetes does.
func (f folder) link(name, target string) {
	f.t.Helper()
	draft := filepath.Join(filepath.Dir(f.at(name)), "..link_tmp")
	f.check(os.Symlink(target, draft))
	f.check(os.Rename(draft, f.at(name)))
}

func (f folder) options(path string) Options {
	return Options{Policy: load.Options{Paths: []string{f.at(path)}}}
}

func services(names ...string) (text string) {
	for _, name := range names {
		text += fmt.Sprintf("service %q {}\n", name)
	}
	return text
}

type running struct {
	*Loop
	t    *testing.T
	stop func()
}

// start runs a loop that goes by file events alone, so that a missed one fails the test.
func start(t *testing.T, opts Options) running { return startRereading(t, opts, time.Hour) }

func startRereading(t *testing.T, opts Options, interval time.Duration) running {
	t.Helper()
	loop, err := New(opts, ads.NewServer(quiet), quiet)
	if err != nil {
		t.Fatal(err)
	}
	loop.policy.reread = interval
	ctx, cancel := context.WithCancel(t.Context())
	var group sync.WaitGroup
	group.Go(func() { loop.Run(ctx, nil) })
	r := running{loop, t, func() { cancel(); group.Wait() }}
	t.Cleanup(r.stop)
	r.await("a policy", func(s State) bool { return s.Plan != nil })
	return r
}

func (r running) await(what string, done func(State) bool) State {
	r.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(2 * time.Millisecond) {
		if state := r.State(); done(state) {
			return state
		} else if time.Now().After(deadline) {
			r.t.Fatalf("gave up waiting for %s: %+v", what, state)
		}
	}
}

func (r running) awaitServices(names ...string) State {
	r.t.Helper()
	return r.await(fmt.Sprint("services ", names), func(s State) bool {
		var served []string
		for _, service := range s.Plan.Mesh.Services {
			served = append(served, service.Name)
		}
		return slices.Equal(served, names) && s.Failure == nil
	})
}

func TestReloadSeesEveryWayOfWriting(t *testing.T) {
	type way struct {
		path string
		save func(f folder, round int, text string)
	}
	for name, way := range map[string]way{
		"in place": {"p", func(f folder, _ int, text string) { f.write("p/a.hcl", text) }},
		"renamed over a named file": {"p/a.hcl", func(f folder, _ int, text string) {
			f.write("p/a.hcl.tmp", text)
			f.check(os.Rename(f.at("p/a.hcl.tmp"), f.at("p/a.hcl")))
		}},
		"moved to a backup first": {"p", func(f folder, round int, text string) {
			if round > 0 {
				f.check(os.Rename(f.at("p/a.hcl"), f.at("p/a.hcl~")))
			}
			f.write("p/a.hcl", text)
		}},
		"in a new subfolder": {"p", func(f folder, round int, text string) {
			f.check(os.RemoveAll(f.at(fmt.Sprint("p/team", round-1))))
			f.write(fmt.Sprint("p/team", round, "/deep/a.hcl"), text)
		}},
		"in a folder made anew": {"p", func(f folder, _ int, text string) {
			f.check(os.RemoveAll(f.at("p")))
			f.write("p/a.hcl", text)
		}},
		"as a ConfigMap": {"p", func(f folder, round int, text string) {
			f.write(fmt.Sprint("p/..", round, "/a.hcl"), text)
			if f.link("p/..data", fmt.Sprint("..", round)); round == 0 {
				f.link("p/a.hcl", "..data/a.hcl")
			}
			f.check(os.RemoveAll(f.at(fmt.Sprint("p/..", round-1))))
		}},
		"behind a swapped link": {"current", func(f folder, round int, text string) {
			f.write(fmt.Sprint("releases/", round, "/a.hcl"), text)
			f.link("current", fmt.Sprint("releases/", round))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFolder(t)
			way.save(f, 0, services("v0"))
			r := start(t, f.options(way.path))
			for round := 1; round <= 3; round++ {
				way.save(f, round, services(fmt.Sprint("v", round)))
				r.awaitServices(fmt.Sprint("v", round))
			}
		})
	}
}

func TestChangeWithNoEventIsFoundByRereading(t *testing.T) {
	f := newFolder(t)
	f.write("p/a.hcl", services("old"))
	f.check(os.MkdirAll(f.at("elsewhere/deep"), 0o755))
	f.check(os.Link(f.at("p/a.hcl"), f.at("elsewhere/deep/a")))
	r := startRereading(t, f.options("p"), 200*time.Millisecond)
	f.write("elsewhere/deep/a", services("new"))
	r.awaitServices("new")
}

func TestBadEditIsReportedOnceAndLosesNothing(t *testing.T) {
	f := newFolder(t)
	f.write("p/a.hcl", services("a"))
	r := startRereading(t, f.options("p"), time.Millisecond)
	good := r.State()

	f.write("draft", "\nservce {}")
	f.check(os.Rename(f.at("draft"), f.at("p/b.hcl")))
	bad := r.await("a failure", func(s State) bool { return s.Failure != nil })
	if bad.Plan != good.Plan || bad.Version != good.Version || !bad.Ready || !strings.Contains(bad.Failure.Message, "b.hcl:2") {
		t.Errorf("got %+v with %+v", bad, bad.Failure)
	}
	f.check(os.Remove(f.at("p/b.hcl")))
	if mended := r.awaitServices("a"); mended.FailedReloads != 1 || mended.Version != good.Version {
		t.Errorf("got %+v", mended)
	}
}

func TestLastGoodCopy(t *testing.T) {
	f := newFolder(t)
	opts := f.options("p")
	opts.LastGood = f.at("p/copies") // where it must not be taken for a policy

	f.write("p/a.hcl", "service {")
	if _, err := New(opts, ads.NewServer(quiet), quiet); !errors.As(err, new(*Invalid)) {
		t.Fatalf("with no copy yet: got %v", err)
	}
	f.write("p/a.hcl", services("a"))
	r := start(t, opts)
	f.write("p/b.hcl", services("b"))
	good := r.awaitServices("a", "b")
	r.stop()

	f.write("p/a.hcl", "service {")
	r = start(t, opts)
	if s := r.State(); !s.OnLastGood || s.Failure == nil || s.Version != good.Version || !s.Ready {
		t.Errorf("on broken files: got %+v", s)
	}
	f.write("p/a.hcl", services("c"))
	if r.awaitServices("b", "c").OnLastGood {
		t.Error("it is still on the copy")
	}
	r.stop()

	opts.Policy.Paths = []string{f.at("unmounted")}
	r = start(t, opts)
	f.write("unmounted/d.hcl", services("d"))
	r.awaitServices("d")
	r.stop()

	f.check(os.RemoveAll(f.at("unmounted")))
	for _, damaged := range []string{`{"Policies": [`, `{}`} {
		f.write("p/copies/last-good.json", damaged)
		if _, err := New(opts, ads.NewServer(quiet), quiet); !errors.Is(err, os.ErrNotExist) {
			t.Errorf("with the copy %s: got %v", damaged, err)
		}
	}
}

func TestEditMadeWhileStoppedIsHandedOver(t *testing.T) {
	f := newFolder(t)
	opts := f.options("a.hcl")
	opts.LastGood = f.at("copies")
	const chain = `
		defaults {
			retry {}
		}
		service "a" {
			dependency "b" {}
		}
		service "b" {
			endpoints = ["192.0.2.1:80"]
			dependency "c" {}
		}
		service "c" { endpoints = ["192.0.2.2:80"] }`
	f.write("a.hcl", `mesh { retry_owner = "outermost" }`+chain)
	start(t, opts).stop()
	f.write("a.hcl", chain)
	if pending := start(t, opts).State().Handovers; len(pending) != 1 || pending[0].Hop != "b -> c" {
		t.Errorf("got %+v", pending)
	}
}

func TestVersionIsOfContentsAlone(t *testing.T) {
	input := func(first, second string, vars map[string]string) *load.Input {
		return &load.Input{Vars: vars, Policies: []load.File{{Name: first + "/a.hcl", Text: []byte(first)}, {Name: "b.hcl", Text: []byte(second)}}}
	}
	base := Version(input("x", "y", nil))
	if Version(input("y", "x", nil)) != base {
		t.Error("names count")
	}
	if Version(input("x", "z", nil)) == base || Version(input("x", "y", map[string]string{"n": "1"})) == base {
		t.Error("text or variables do not count")
	}
}
