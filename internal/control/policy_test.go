package control

import (
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/retrymesh/retrymesh/internal/load"
)

// Each step is made on a fake clock, and some time passes after it. No step but the last may be taken.
func TestUnfinishedChangeIsNotTaken(t *testing.T) {
	for name, c := range map[string]struct {
		pause time.Duration
		steps func(f folder, next func())
	}{
		"a file written slowly, valid at each pause": {500 * time.Millisecond, func(f folder, next func()) {
			f.write("a.hcl", "")
			next()
			f.write("a.hcl", services("a"))
			next()
			f.write("a.hcl", services("a", "b", "x"))
		}},
		"a file removed and written again": {500 * time.Millisecond, func(f folder, next func()) {
			f.check(os.Remove(f.at("a.hcl")))
			next()
			f.write("a.hcl", services("a", "b", "x"))
		}},
		"a service moved between files": {50 * time.Millisecond, func(f folder, next func()) {
			f.write("c.hcl", services("c", "a"))
			next()
			f.write("a.hcl", services("b"))
			next()
			f.write("x.hcl", services("x"))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f := newFolder(t)
				f.write("a.hcl", services("a", "b"))
				f.write("c.hcl", services("c"))
				p := &policy{options: load.Options{Paths: []string{f.root}}, log: quiet, reread: time.Hour}
				_, err := p.start()
				f.check(err)
				events, outcomes := &watcher{changed: make(chan struct{})}, make(chan outcome, 10)
				go p.follow(t.Context(), events, nil, outcomes)
				synctest.Wait()
				next := func() {
					events.changed <- struct{}{}
					time.Sleep(c.pause)
					synctest.Wait()
				}
				c.steps(f, next)
				next()
				time.Sleep(time.Second)
				synctest.Wait()
				if n := len(outcomes); n != 1 {
					t.Fatalf("got %d outcomes, want 1", n)
				}
				if got := <-outcomes; got.good == nil || len(got.good.Plan.Callers) != 4 {
					t.Errorf("got %+v", got)
				}
			})
		})
	}
}
