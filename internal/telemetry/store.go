package telemetry

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/retrymesh/retrymesh/model"
	"github.com/retrymesh/retrymesh/translate"
)

// Traffic is what a service's proxies have reported of its calls to one callee.
// That may also be [translate.InboundCluster] or [translate.UndeclaredCluster].
type Traffic struct {
	Caller, Callee string
	Total          Figures // since the server started
	Recent         Figures
	Span           time.Duration // that Recent covers
	Now            Gauges
}

type pair struct{ caller, callee string }

// store sums flushes. It holds only what the plan declares, so the plan bounds its size.
type store struct {
	mu        sync.Mutex
	plan      *model.Plan // for which histories was last pruned
	histories map[pair]*history
	latest    map[*sender]flush
}

// sender is one proxy's stream.
type sender struct{ service string }

func (s *store) record(plan *model.Plan, from *sender, f flush) {
	now := time.Now()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.prune(plan)
	s.latest[from] = f
	for callee, r := range f {
		h := s.histories[pair{from.service, callee}]
		if h == nil {
			h = &history{}
			s.histories[pair{from.service, callee}] = h
		}
		h.add(&r.figures, now)
	}
}

// forget drops a proxy's gauges. What it counted stays in the totals, which never fall.
func (s *store) forget(from *sender) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.latest, from)
}

func (s *store) prune(plan *model.Plan) {
	if plan != s.plan {
		s.plan = plan
		maps.DeleteFunc(s.histories, func(p pair, _ *history) bool { return !declares(plan.Caller(p.caller), p.callee) })
	}
}

func (s *store) traffic(plan *model.Plan) []Traffic {
	now := time.Now()
	s.mu.Lock()
	s.prune(plan)
	all := make([]Traffic, 0, len(s.histories))
	index := make(map[pair]int, len(s.histories))
	for p, h := range s.histories {
		t := Traffic{Caller: p.caller, Callee: p.callee}
		t.Total.add(&h.total)
		t.Recent, t.Span = h.recent(now)
		index[p] = len(all)
		all = append(all, t)
	}
	for from, f := range s.latest {
		for callee, r := range f {
			if i, ok := index[pair{from.service, callee}]; ok {
				all[i].Now.add(&r.gauges)
			}
		}
	}
	s.mu.Unlock()
	slices.SortFunc(all, func(a, b Traffic) int {
		return cmp.Or(cmp.Compare(a.Caller, b.Caller), cmp.Compare(a.Callee, b.Callee))
	})
	return all
}

// declares reports whether a service's proxy can have figures for callee.
func declares(caller *model.Caller, callee string) bool {
	switch {
	case caller == nil || caller.Service.Proxy == nil:
		return false
	case callee == translate.UndeclaredCluster:
		return true
	case callee == translate.InboundCluster:
		return caller.Service.Proxy.Inbound != nil
	}
	return caller.Link(callee) != nil
}
