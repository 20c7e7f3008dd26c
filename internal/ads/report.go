package ads

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/retrymesh/retrymesh/model"
)

// Proxy is where one connected proxy stands.
type Proxy struct {
	Service, NodeID string
	Address         string // that it connected from
	Envoy           string // its release, like 1.40.2
	NativeOnly      bool   // too old for the scripts, so it gets Envoy's own settings only
	ConnectedAt     time.Time

	State    State
	Since    time.Time // when it entered State
	Reason   string    // why it is rejecting, in Envoy's words, or what it waits for if behind
	Wanted   string    // the version of the config that it should have
	Accepted string    // the last version that it accepted whole; empty if none
}

// State says whether a proxy has the config that it should.
type State string

// The states.
const (
	InSync    State = "in sync"
	Behind    State = "behind"
	Rejecting State = "rejecting"
)

// standing is what a stream last made known of itself.
type standing struct {
	history
	offer         *offer // that it has acted on
	state         State
	since         time.Time
	reason        string
	routesInDoubt bool // the proxy may have routes that retry where offer does not
}

func (st *stream) publish(offer *offer, now time.Time) {
	before, sub := st.standing.Load(), &st.subs[routes]
	next := standing{history: st.history, offer: offer, state: Behind, since: before.since}
	next.routesInDoubt = sub.asked && !sub.blank && sub.verdict != accepted
	switch {
	case st.rejected != nil:
		next.state, next.reason = Rejecting, st.rejected.reason
	case offer.config == nil || len(offer.missing) > 0:
		next.reason = "waiting for " + offer.waitsFor()
	case st.lacks(offer.config) != kinds:
		next.reason = "waiting for it to accept its " + st.lacks(offer.config).String()
	default:
		next.state = InSync
	}
	if next.state != before.state {
		next.since = now
	}
	if next.state == InSync && next.accepted != before.accepted && !offer.at.Before(st.connectedAt) {
		st.server.tally.observePush(now.Sub(offer.at))
	}
	st.standing.Store(&next)
}

func (o *offer) waitsFor() string {
	if o.config == nil {
		return "a policy that has its service"
	}
	return "the discovery of " + strings.Join(o.missing, ", ")
}

// Proxies returns the connected proxies, by service and then node id.
func (s *Server) Proxies() []Proxy {
	var proxies []Proxy
	s.mu.Lock()
	for _, f := range s.feeds {
		for st := range f.streams {
			proxies = append(proxies, st.describe())
		}
	}
	s.mu.Unlock()
	slices.SortFunc(proxies, func(a, b Proxy) int {
		return cmp.Or(cmp.Compare(a.Service, b.Service), cmp.Compare(a.NodeID, b.NodeID), cmp.Compare(a.Address, b.Address))
	})
	return proxies
}

func (st *stream) describe() Proxy {
	standing, offer := st.standing.Load(), st.feed.offer.Load()
	p := Proxy{
		Service: st.service, NodeID: st.nodeID, Address: st.address,
		Envoy: st.release, NativeOnly: st.envoy == model.TooOld, ConnectedAt: st.connectedAt,
		State: standing.state, Since: standing.since, Reason: standing.reason,
		Wanted: offer.config.version(), Accepted: standing.accepted.version(),
	}
	if p.State == InSync && standing.offer != offer {
		p.State, p.Since, p.Reason = Behind, offer.at, "waiting for it to read"
	}
	return p
}

// Lagging returns the node ids of a service's connected proxies that
// may still start calls with retries which the last plan took away.
func (s *Server) Lagging(service string) (nodeIDs []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, envoy := range generations {
		f := s.feeds[audience{service, envoy}]
		if f == nil {
			continue
		}
		for st := range f.streams {
			if standing := st.standing.Load(); standing.routesInDoubt || standing.offer != f.offer.Load() {
				nodeIDs = append(nodeIDs, st.nodeID)
			}
		}
	}
	slices.Sort(nodeIDs)
	return nodeIDs
}
