package ads

import (
	"time"

	"github.com/retrymesh/retrymesh/model"
)

const (
	// lingerCap is how long a removed cluster stays for calls that have no timeout, like streams and tcp.
	lingerCap = 5 * time.Minute
	// lingerMargin covers workers that get new routes just after the acknowledgement.
	lingerMargin = time.Second
)

// lingering keeps a proxy's removed clusters until calls on them have ended. A retry that finds its cluster gone fails.
type lingering struct {
	last     *snapshot
	clusters map[string]usedCluster
}

// usedCluster is one to which the proxy may have sent calls.
type usedCluster struct {
	cluster, endpoints *resource     // the latter may be nil
	longestCall        time.Duration // under any config so far, since a shorter timeout does not hurry older calls
	until              time.Time     // zero while routes may still name it
}

// use notes that calls may go to config's clusters.
func (l *lingering) use(config *snapshot) {
	if config == l.last {
		return
	}
	if l.last = config; l.clusters == nil {
		l.clusters = map[string]usedCluster{}
	}
	longest := longestCalls(config.caller())
	for _, c := range config.resources[clusters] {
		call, limited := longest[c.name]
		if !limited {
			call = lingerCap
		}
		l.clusters[c.name] = usedCluster{
			cluster: c, endpoints: config.resources[endpoints].find(c.name),
			longestCall: max(call, l.clusters[c.name].longestCall),
		}
	}
}

// besides returns the clusters that must stay although goal has none of that name, and their endpoints.
func (l *lingering) besides(goal *snapshot, now time.Time) (kept, theirEndpoints resources) {
	for name, used := range l.clusters {
		switch {
		case goal.resources[clusters].find(name) != nil:
		case !used.until.IsZero() && !now.Before(used.until):
			delete(l.clusters, name)
		default:
			kept = append(kept, used.cluster)
			if used.endpoints != nil {
				theirEndpoints = append(theirEndpoints, used.endpoints)
			}
		}
	}
	return kept.sorted(), theirEndpoints.sorted()
}

// release notes that no new call can go to a cluster outside goal. It returns when the first of them is to go, if any.
func (l *lingering) release(goal *snapshot, now time.Time) (first time.Time) {
	for name, used := range l.clusters {
		if goal.resources[clusters].find(name) != nil {
			continue
		}
		if used.until.IsZero() {
			used.until = now.Add(used.longestCall + lingerMargin)
			l.clusters[name] = used
		}
		if first.IsZero() || used.until.Before(first) {
			first = used.until
		}
	}
	return first
}

// longestCalls returns how long a call to each callee is waited for.
func longestCalls(caller *model.Caller) map[string]time.Duration {
	longest := make(map[string]time.Duration, len(caller.Links))
	for _, link := range caller.Links {
		var d time.Duration
		if len(link.Hops) < len(link.Callee.Routes) { // routes outside calls pass too
			d = link.Call.Timeout.Value
		}
		for _, hop := range link.Hops {
			if hop.Time.Timeout == model.Unlimited || !caller.Service.Enforcing() {
				d = max(d, lingerCap)
			} else {
				d = max(d, hop.Time.Timeout)
			}
		}
		longest[link.Callee.Name] = d
	}
	return longest
}
