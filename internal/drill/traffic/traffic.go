// Package traffic plays a scenario's phases.
package traffic

import (
	"context"
	"sync"
	"time"

	"github.com/retrymesh/retrymesh/internal/drill/journal"
	"github.com/retrymesh/retrymesh/internal/drill/scenario"
)

// Player sends the requests of one run.
type Player struct {
	Journal *journal.Journal
	Begin   func(scenario.Phase) error                             // at the start of each phase
	Send    func(context.Context, *journal.Request, time.Duration) // returns when the request has ended
}

// Play returns when every phase is over and every request has ended, or soon after ctx is done.
func (p Player) Play(ctx context.Context, phases []scenario.Phase) error {
	var inFlight sync.WaitGroup
	defer inFlight.Wait()
	p.Journal.StartClock()
	var start time.Duration
	for i, phase := range phases {
		if err := p.Begin(phase); err != nil {
			return err
		}
		var senders sync.WaitGroup
		end, counted := start+phase.Duration, false
		for _, t := range phase.Traffic {
			s := stream{Player: p, Traffic: t, phase: i, count: t.Count(phase)}
			if t.Rate > 0 {
				senders.Go(func() { s.atRate(ctx, start, &inFlight) })
			} else {
				senders.Go(func() { s.inLanes(ctx) })
				counted = true
			}
		}
		senders.Wait()
		if counted { // otherwise the schedule alone says when it ends, so that lateness shows as lag
			end = max(end, p.Journal.Now())
		}
		if !p.sleepUntil(ctx, end) {
			return context.Cause(ctx)
		}
		p.Journal.Phases = append(p.Journal.Phases, journal.Span{Start: start, End: end})
		start = end
	}
	inFlight.Wait()
	return context.Cause(ctx)
}

func (p Player) sleepUntil(ctx context.Context, moment time.Duration) bool {
	select {
	case <-time.After(moment - p.Journal.Now()):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// stream is one traffic block in one phase.
type stream struct {
	Player
	scenario.Traffic
	phase, count int
}

// atRate is an open loop: each request has its time, whatever became of those before it.
func (s stream) atRate(ctx context.Context, start time.Duration, inFlight *sync.WaitGroup) {
	for i := range s.count {
		due := start + time.Duration(float64(i)/s.Rate*float64(time.Second))
		if !s.sleepUntil(ctx, due) {
			return
		}
		inFlight.Go(func() { s.send(ctx, i, s.Journal.Now()-due) })
	}
}

func (s stream) inLanes(ctx context.Context) {
	var lanes sync.WaitGroup
	for lane := range s.Lanes {
		lanes.Go(func() {
			for i := lane; i < s.count && ctx.Err() == nil; i += s.Lanes {
				s.send(ctx, i, 0)
			}
		})
	}
	lanes.Wait()
}

func (s stream) send(ctx context.Context, index int, lag time.Duration) {
	s.Send(ctx, &journal.Request{Entry: s.Entry, Phase: s.phase, Index: index, Scheduled: s.Rate > 0, Lag: lag}, s.Timeout)
}
