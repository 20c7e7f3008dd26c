// Package control keeps the last good plan, and serves it as suspension and handover allow. It only coordinates.
package control

import (
	"context"
	"log/slog"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/retrymesh/retrymesh/internal/ads"
	"github.com/retrymesh/retrymesh/internal/discovery"
	"github.com/retrymesh/retrymesh/internal/handover"
	"github.com/retrymesh/retrymesh/internal/load"
	"github.com/retrymesh/retrymesh/internal/overlay"
)

const (
	// discoveryGrace is how long a source that has not loaded keeps a new server from being ready.
	// After that it holds up only the proxies that need it.
	discoveryGrace = 10 * time.Second
	// reminderInterval is how often the log repeats that the last good copy is being served.
	reminderInterval = time.Minute
)

// Options are the control plane's inputs. All but Policy may be empty.
type Options struct {
	Policy      load.Options
	SuspendFile string
	LastGood    string // a folder
	Kubeconfig  string
}

// Loop feeds an ADS server.
type Loop struct {
	log       *slog.Logger
	server    *ads.Server
	discovery *discovery.Manager
	policy    *policy
	shown     atomic.Pointer[State]

	// The rest belongs to Run.
	first    outcome
	state    State
	suspend  suspendFile
	handover handover.Tracker
}

// New loads the policy, or else its last good copy. If the policy has errors and there is no copy, the error is a [*Invalid].
func New(opts Options, server *ads.Server, log *slog.Logger) (l *Loop, err error) {
	l = &Loop{
		log: log, server: server, suspend: suspendFile{path: opts.SuspendFile},
		discovery: discovery.New(log, opts.Kubeconfig, server.HostsChanged),
		handover:  handover.Tracker{Lagging: server.Lagging, Log: log},
		policy:    &policy{options: opts.Policy, copy: lastGood(opts.LastGood), log: log, reread: rereadInterval},
	}
	server.SetLookup(l.discovery.Endpoints)
	if err := l.suspend.poll(); err != nil {
		return nil, err
	}
	if l.first, err = l.policy.start(); err != nil {
		return nil, err
	}
	return l, nil
}

// Discovery describes every source of endpoints.
func (l *Loop) Discovery() []discovery.State { return l.discovery.States() }

// Run serves the policy, and follows its files, until ctx ends. A hangup has it
// read them at once, changed or not, and lets proxies try again what they rejected.
func (l *Loop) Run(ctx context.Context, hangups <-chan os.Signal) {
	defer l.discovery.Close()
	watcher := newWatcher(l.policy.options, l.log)
	defer watcher.close()
	// Files are compiled on the side, so that a slow policy does not delay a suspension.
	var following sync.WaitGroup
	defer following.Wait()
	outcomes := make(chan outcome)
	following.Go(func() { l.policy.follow(ctx, watcher, hangups, outcomes) })

	started := time.Now()
	if l.first.earlier != nil {
		l.handover.Resume(l.first.earlier.Plan, started)
	}
	l.adopt(l.first)
	l.first = outcome{}
	poll, reminder, wait := time.NewTicker(suspendInterval), time.NewTicker(reminderInterval), time.NewTimer(0)
	for {
		l.state.Ready = l.state.Ready || l.discovered() || time.Since(started) >= discoveryGrace
		l.shown.Store(new(l.state))
		select {
		case <-ctx.Done():
			return
		case next := <-outcomes:
			l.adopt(next)
			wait.Reset(0)
		case <-wait.C:
			l.advanceHandovers(wait)
		case <-poll.C:
			if l.pollSuspension() {
				l.publish()
			}
		case <-reminder.C:
			l.remind()
		}
	}
}

func (l *Loop) adopt(next outcome) {
	now := time.Now()
	if l.state.Failure = next.failure; next.failure != nil {
		l.state.FailedReloads++
		next.failure.log(l.log)
	}
	if next.good != nil {
		plan := next.good.Plan
		l.state.Plan, l.state.LoadedAt = plan, now
		l.state.OnLastGood = next.failure != nil
		l.state.Reloads++
		l.discovery.Watch(plan.Mesh)
		l.handover.SetPlan(plan, now)
		l.pollSuspension()
		l.publish()
		l.state.Version = Version(next.good.Input) // it hashes every file, which no proxy need wait for
		logWarnings(l.log, next.good.Findings)
		l.log.Info("policy loaded", "version", l.state.Version, "files", len(next.good.Input.Policies), "services", len(plan.Callers))
	}
	if next.forced {
		l.server.OfferAgain()
	}
	l.remind()
}

func (l *Loop) advanceHandovers(wait *time.Timer) {
	started, again := l.handover.Advance(time.Now())
	if started {
		l.publish()
	}
	if l.state.Handovers = l.handover.Pending(); !again.IsZero() {
		wait.Reset(time.Until(again))
	}
}

// pollSuspension reports whether the suspended services have changed.
func (l *Loop) pollSuspension() bool {
	err := l.suspend.poll()
	if err == nil {
		err = l.suspend.check(l.state.Plan.Mesh)
	}
	if err == nil {
		l.state.SuspendError = ""
	} else if err.Error() != l.state.SuspendError {
		l.state.SuspendError = err.Error()
		l.log.Error("the suspend file has a fault", "error", err)
	}
	services := l.suspend.services()
	if slices.Equal(services, l.state.Suspended) {
		return false
	}
	if l.state.Suspended = services; len(services) == 0 {
		l.log.Info("retries are no longer suspended")
	} else {
		l.log.Warn("retries are suspended", "to", services)
	}
	return true
}

func (l *Loop) publish() {
	l.server.SetPlan(overlay.Suspended(overlay.MidHandover(l.state.Plan, l.handover.Waiting()), l.state.Suspended))
	l.state.Handovers = l.handover.Pending()
}

func (l *Loop) discovered() bool {
	return !slices.ContainsFunc(l.discovery.States(), func(s discovery.State) bool { return !s.Loaded })
}

func (l *Loop) remind() {
	if l.state.OnLastGood {
		l.log.Error("serving the last good copy, because the policy files are broken", "copy", l.policy.copy.path(), "version", l.state.Version)
	}
}
