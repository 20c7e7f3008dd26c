package stub

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/retrymesh/retrymesh/internal/drill/journal"
	"github.com/retrymesh/retrymesh/middleware"
	"github.com/retrymesh/retrymesh/model"
)

// callAll makes an attempt's calls, and reports whether all that it needs were served. It makes
// them at once and waits for every one, so that no failure hides another hop's load.
func (h *host) callAll(ctx context.Context, attempt *journal.Attempt) bool {
	if attempt.Call.Circles() {
		return true
	}
	var (
		group  sync.WaitGroup
		failed atomic.Bool
	)
	for _, hop := range h.work.Calls(h.service.Name, attempt.Call.Route) {
		ctx, needed := ctx, !slices.Contains(h.settings.Optional, hop.Callee.Name)
		if !needed {
			ctx = middleware.Optional(ctx)
		}
		group.Go(func() {
			for try := 1; try <= hop.AppAttempts.Or(1) && ctx.Err() == nil; try++ {
				if h.call(ctx, h.journal.Begin(attempt, hop, try)) {
					return
				}
			}
			if needed {
				failed.Store(true)
			}
		})
	}
	group.Wait()
	return !failed.Load()
}

func (h *host) call(ctx context.Context, call *journal.Call) bool {
	limit := model.Unlimited
	if !h.service.Enforcing() { // a timeout in its policy describes what its own code does
		limit = call.Hop.Time.Timeout
	}
	ctx, cancel := within(ctx, limit)
	defer cancel()
	call.Reply = h.client.send(ctx, message{call: call, Request: h.work.Request(call.Hop), to: h.addressOf(call.Hop), reserve: h.service.Reserve.Value})
	call.End = h.journal.Now()
	return call.Reply.Served
}

func (h *host) addressOf(hop *model.Hop) model.Address {
	switch {
	case h.service.Proxy == nil:
		endpoints := h.placed[hop.Callee.Name][0].Endpoints
		return endpoints[h.turn.Add(1)%uint64(len(endpoints))]
	case hop.Dependency.Listen != nil:
		return h.at.Dependencies[hop.Callee.Name]
	}
	return h.at.Listen
}
