package ads

import (
	"slices"
	"time"
)

// The server remembers the last few proxies of each service to leave, for a while.
const (
	rememberedFor     = time.Hour
	rememberedProxies = 64
)

// history is what outlives a proxy's stream.
type history struct {
	accepted *snapshot // the last config that it took whole
	rejected *rejection
}

// rejection stands for as long as the resources of its kind stay as they were.
type rejection struct {
	kind    kind
	version string
	reason  string
}

func (r *rejection) covers(s *snapshot) bool {
	return r != nil && s != nil && s.versions[r.kind] == r.version
}

// departures are oldest first.
type departures map[audience][]departure

type departure struct {
	history
	nodeID string
	at     time.Time
}

func (d departure) expired(now time.Time) bool { return now.Sub(d.at) >= rememberedFor }

func (ds departures) add(who audience, nodeID string, h history) {
	if h.accepted != nil {
		ds[who] = append(ds[who], departure{h, nodeID, time.Now()})
		ds[who] = slices.Delete(ds[who], 0, max(0, len(ds[who])-rememberedProxies))
	}
}

func (ds departures) expire(now time.Time) {
	for who, all := range ds {
		if ds[who] = slices.DeleteFunc(all, func(d departure) bool { return d.expired(now) }); len(ds[who]) == 0 {
			delete(ds, who)
		}
	}
}

func (ds departures) pardon() {
	for _, all := range ds {
		for i := range all {
			all[i].rejected = nil
		}
	}
}

// recall finds the history of a proxy that has come back. The server's mutex must be held.
func (s *Server) recall(st *stream) history {
	for i, d := range slices.Backward(s.departed[st.audience]) {
		if d.nodeID == st.nodeID && !d.expired(st.connectedAt) {
			s.departed[st.audience] = slices.Delete(s.departed[st.audience], i, i+1)
			return d.history
		}
	}
	// Its old stream may not be known to be dead yet. Or that is another
	// proxy with the same id, whose rejection says nothing of this one.
	for other := range st.feed.streams {
		if other.nodeID == st.nodeID {
			return history{accepted: other.standing.Load().accepted}
		}
	}
	return history{}
}
