// Package control keeps the last good plan, and replaces it when the policy files change.
package control

import (
	"context"
	"log/slog"
	"reflect"
	"sync/atomic"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/retrymesh/retrymesh/internal/compile"
	"github.com/retrymesh/retrymesh/internal/diag"
	"github.com/retrymesh/retrymesh/internal/load"
	"github.com/retrymesh/retrymesh/model"
)

// quietPeriod lets an editor or a checkout finish writing.
const quietPeriod = 50 * time.Millisecond

// Loop reloads a policy.
type Loop struct {
	Policy  load.Options
	Publish func(*model.Plan)
	Log     *slog.Logger

	last  *load.Input
	state atomic.Pointer[State]
}

// Run publishes first, which must be valid, and then each valid edit until ctx ends.
func (l *Loop) Run(ctx context.Context, first *compile.Result) error {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return err
	}
	defer watcher.Close()
	l.adopt(first)

	quiet := time.NewTimer(0) // the files may have changed since first was read
	defer quiet.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-watcher.Events:
			quiet.Reset(quietPeriod)
		case err := <-watcher.Errors:
			l.Log.Warn("file events were lost", "error", err)
			quiet.Reset(quietPeriod)
		case <-quiet.C:
			l.watch(watcher)
			if l.reload() {
				quiet.Reset(quietPeriod) // to watch any new folder, and catch what was written there meanwhile
			}
		}
	}
}

func (l *Loop) watch(watcher *fsnotify.Watcher) {
	for _, folder := range l.last.Folders {
		if err := watcher.Add(folder); err != nil {
			l.Log.Warn("cannot watch a folder", "folder", folder, "error", err)
		}
	}
}

func (l *Loop) reload() (changed bool) {
	in, err := load.Read(l.Policy)
	if err != nil {
		l.Log.Error("cannot read the policy; the last good one stays", "error", err)
		return false
	}
	if reflect.DeepEqual(in, l.last) {
		return false
	}
	l.adopt(compile.Input(in))
	return true
}

func (l *Loop) adopt(result *compile.Result) {
	l.last = result.Input
	if result.Plan == nil {
		for _, finding := range result.Findings.Unwaived(diag.Error) {
			l.Log.Error("the policy is invalid; the last good one stays", "at", finding.At.String(), "code", finding.Code, "error", finding.Summary)
		}
		return
	}
	for _, finding := range result.Findings.Unwaived(diag.Warning) {
		l.Log.Warn(finding.Summary, "at", finding.At.String(), "code", finding.Code)
	}
	l.Publish(result.Plan)
	l.state.Store(&State{Plan: result.Plan, LoadedAt: time.Now(), Ready: true, Reloads: l.State().Reloads + 1})
	l.Log.Info("policy loaded", "files", len(result.Input.Policies), "services", len(result.Plan.Callers))
}
