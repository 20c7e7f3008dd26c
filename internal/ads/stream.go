package ads

import (
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	discoveryv3 "github.com/envoyproxy/go-control-plane/envoy/service/discovery/v3"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// discoveryPatience is how long a proxy is kept waiting for discovery before it is sent to try another replica.
const discoveryPatience = 10 * time.Second

// stream decides what one connected proxy should have.
type stream struct {
	server *Server
	audience
	nodeID, address, release string
	connectedAt              time.Time
	feed                     *feed

	woken    chan struct{}
	pardoned atomic.Bool
	standing atomic.Pointer[standing]

	// The rest belongs to the stream's own goroutine.
	history
	rollout
	fallback    *snapshot // accepted, as it may be served under fallbackFor
	fallbackFor *offer
}

func (st *stream) log() *slog.Logger {
	return st.server.log.With("service", st.service, "node", st.nodeID)
}

func (st *stream) wake() {
	select {
	case st.woken <- struct{}{}:
	default:
	}
}

// note takes in a request, and any verdict in it.
func (st *stream) note(request *discoveryv3.DiscoveryRequest) {
	k := kind(slices.Index(typeURLs[:], request.TypeUrl))
	if k < 0 || !st.subs[k].note(request) {
		return
	}
	sub := &st.subs[k]
	if sub.verdict == accepted {
		if k == listeners {
			st.listenersAccepted(time.Now())
		}
		if st.rejected != nil && st.rejected.kind == k && st.rejected.covers(sub.from) && sub.holds(sub.from.resources[k]) {
			st.rejected = nil // whatever was in its way has gone
		}
		return
	}
	reason := clip(strings.TrimSpace(request.ErrorDetail.GetMessage()), longestReason)
	st.server.tally.rejections.Add(1)
	st.log().Error("proxy rejected its config", "kind", k.String(), "version", sub.from.version(), "reason", reason)
	if st.rejected == nil || !sub.from.standIn {
		st.rejected = &rejection{k, sub.from.versions[k], reason}
	}
}

// step returns what to send now and when to call again, or else why the stream must end.
func (st *stream) step(now time.Time) (responses []*discoveryv3.DiscoveryResponse, again time.Time, err error) {
	offer := st.feed.offer.Load()
	if st.pardoned.Swap(false) {
		st.rejected = nil
		for k := range kinds {
			st.subs[k].owed = st.subs[k].owed || st.subs[k].verdict == rejected
		}
	}
	if !st.rejected.covers(offer.config) {
		st.rejected = nil
	}

	goal := st.goal(offer)
	if goal != nil {
		responses, again = st.advance(goal, now)
		if goal == offer.config && st.lacks(goal) == kinds {
			st.accepted = goal
		}
	}
	st.publish(offer, now) // before anything is sent, so that Lagging never misses what is on its way

	switch {
	case offer.refusal != nil && (goal == nil || st.subs[routes].verdict != awaited):
		return nil, again, offer.refusal // it keeps running on what it has, which now has no retries
	case goal == nil && len(offer.missing) > 0:
		if again = st.connectedAt.Add(discoveryPatience); !now.Before(again) {
			return nil, again, status.Error(codes.Unavailable, "waiting for "+offer.waitsFor())
		}
	}
	return responses, again, nil
}

// goal is the config on offer if the proxy can have it, or else the last that it accepted. It is nil if there is neither.
func (st *stream) goal(offer *offer) *snapshot {
	whole := offer.config != nil && len(offer.missing) == 0
	switch {
	case whole && (st.rejected == nil || st.accepted == nil):
		st.fallback, st.fallbackFor = nil, nil
		return offer.config
	case st.fallbackFor == offer:
		return st.fallback
	case st.accepted != nil:
		st.accepted, _ = st.server.discovered.fill(st.accepted)
		st.fallback = st.pool.standIn(st.accepted, offer.config)
	case st.routed != nil:
		st.fallback = st.pool.standIn(st.routed, offer.config)
	}
	st.fallbackFor = offer
	return st.fallback
}
