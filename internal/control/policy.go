package control

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"time"

	"github.com/retrymesh/retrymesh/internal/compile"
	"github.com/retrymesh/retrymesh/internal/load"
)

const (
	// gather is the time from a file event to a reading, so that one reading covers a burst.
	gather = 10 * time.Millisecond
	// rereadInterval catches what sends no event, like a write to a network mount.
	rereadInterval = 5 * time.Second
)

// policy follows the policy files.
type policy struct {
	options load.Options
	copy    lastGood
	log     *slog.Logger
	reread  time.Duration

	cache  load.Cache
	judged reading     // the last that was taken or refused
	served *load.Input // the last that was taken
}

// outcome is what came of a reading. It has both a failure and a good policy if that is the last good copy.
type outcome struct {
	good    *compile.Result
	failure *Failure
	forced  bool
	earlier *compile.Result // at start, what the last run served, if that is known and differs
}

// Invalid is the error of a policy that does not validate.
type Invalid struct{ *compile.Result }

func (*Invalid) Error() string { return "the policy is invalid" }

// start is the first load, which may fall back on the last good copy.
func (p *policy) start() (outcome, error) {
	if err := p.copy.prepare(); err != nil {
		return outcome{}, err
	}
	first := p.read()
	result, err := p.judge(first)
	if err == nil {
		earlier, _ := p.copy.compile(first.in) // without one, there is nothing to hand over from
		return outcome{good: result, earlier: earlier}, p.copy.save(first.in)
	}
	if first.err != nil && !errors.Is(first.err, fs.ErrNotExist) && !errors.Is(first.err, fs.ErrPermission) {
		return outcome{}, err // the flags are wrong, not the files
	}
	saved, copyErr := p.copy.compile(nil)
	if copyErr != nil {
		p.log.Error("the last good copy cannot stand in", "error", copyErr)
	}
	if saved == nil {
		return outcome{}, err
	}
	p.served = saved.Input
	return outcome{good: saved, failure: newFailure(err)}, nil
}

// follow sends the outcome of each change to the files, once they have settled, until ctx ends.
func (p *policy) follow(ctx context.Context, watcher *watcher, hangups <-chan os.Signal, outcomes chan<- outcome) {
	var unsettled reading
	for pause := time.Duration(0); ; {
		forced := wait(ctx, watcher, hangups, pause)
		if ctx.Err() != nil {
			return
		}
		if forced {
			p.cache.Forget()
		}
		latest := p.read()
		if pause = p.reread; watcher.cover(latest.in) {
			pause = gather // a new folder may have been written to before it was watched
		}
		if !forced {
			if latest.same(p.judged) {
				unsettled = reading{}
				continue
			}
			if !latest.same(unsettled) {
				unsettled = latest
			}
			if settled := unsettled.at.Add(latest.settleTime(p.served)); latest.at.Before(settled) {
				p.compile(&unsettled) // the wait hides its cost, and the files rarely change again
				pause = time.Until(settled)
				continue
			}
			latest = unsettled
		}
		unsettled = reading{}
		p.deliver(ctx, latest, forced, outcomes)
	}
}

// wait returns after pause, or sooner if a file may have changed or a reload is forced.
func wait(ctx context.Context, watcher *watcher, hangups <-chan os.Signal, pause time.Duration) (forced bool) {
	for deadline := time.Now().Add(pause); ; {
		select {
		case <-ctx.Done():
			return false
		case <-hangups:
			return true
		case <-time.After(time.Until(deadline)):
			return false
		case <-watcher.changed:
			if soon := time.Now().Add(gather); soon.Before(deadline) {
				deadline = soon
			}
		}
	}
}

func (p *policy) deliver(ctx context.Context, r reading, forced bool, outcomes chan<- outcome) {
	result, err := p.judge(r)
	select {
	case outcomes <- outcome{good: result, failure: newFailure(err), forced: forced}:
	case <-ctx.Done():
		return
	}
	if err == nil {
		if err := p.copy.save(r.in); err != nil {
			p.log.Error("cannot save the last good copy; an older one stays", "error", err)
		}
	}
}

func (p *policy) read() reading {
	r := reading{at: time.Now()}
	r.in, r.err = p.cache.Read(p.options)
	return r
}

func (p *policy) compile(r *reading) {
	if r.err == nil && r.compiled == nil {
		r.compiled = compile.Again(&p.cache, r.in)
	}
}

func (p *policy) judge(r reading) (*compile.Result, error) {
	if p.judged = (reading{in: r.in, err: r.err}); r.err != nil {
		return nil, r.err
	}
	if p.compile(&r); r.compiled.Plan == nil {
		return nil, &Invalid{r.compiled}
	}
	p.served = r.in
	return r.compiled, nil
}
