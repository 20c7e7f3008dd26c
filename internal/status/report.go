package status

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/retrymesh/retrymesh/internal/ads"
	"github.com/retrymesh/retrymesh/internal/control"
	"github.com/retrymesh/retrymesh/internal/discovery"
)

const (
	reportPath = "/status.json"
	// A refused proxy asks again within 2 s.
	refusalShownFor = 10 * time.Second
)

// Report answers "did my change land?" for one replica.
type Report struct {
	At      time.Time `json:"at"` // by the server's clock
	Landed  bool      `json:"landed"`
	Summary string    `json:"summary"`
	Ready   bool      `json:"ready"`

	Policy       Policy            `json:"policy"`
	Suspended    []string          `json:"suspended"`
	SuspendError string            `json:"suspend_error,omitempty"`
	Handovers    []Handover        `json:"handovers"`
	Discovery    []discovery.State `json:"discovery"`
	Proxies      []Proxy           `json:"proxies"`           // those in trouble first
	Refused      string            `json:"refused,omitempty"` // why a proxy has just been turned away; it is not among Proxies
}

// Policy is the policy being served, and why it is not the one on disk, if it is not.
type Policy struct {
	Version  string    `json:"version"` // empty until one has loaded
	Services int       `json:"services"`
	LoadedAt time.Time `json:"loaded_at,omitzero"`
	LastGood bool      `json:"last_good"` // it is the copy under --last-good
	Error    string    `json:"error,omitempty"`
	FailedAt time.Time `json:"failed_at,omitzero"`
}

// Handover is a new owner that does not retry yet.
type Handover struct {
	Hop        string    `json:"hop"`
	From       []string  `json:"from"`
	WaitingFor string    `json:"waiting_for"`
	Until      time.Time `json:"until"`
}

// Proxy is where one connected proxy stands; see [ads.Proxy].
type Proxy struct {
	Service    string    `json:"service"`
	NodeID     string    `json:"node_id"`
	Address    string    `json:"address"`
	Envoy      string    `json:"envoy"`
	NativeOnly bool      `json:"native_only"`
	State      ads.State `json:"state"`
	Since      time.Time `json:"since"`
	Reason     string    `json:"reason,omitempty"`
	Wanted     string    `json:"wanted_version"`
	Accepted   string    `json:"accepted_version"`
}

// report takes the state before it asks for the proxies, so that they are judged by a policy at least as new.
func (s Sources) report(state control.State) *Report {
	r := &Report{
		At: time.Now(), Ready: state.Ready,
		Policy:    Policy{Version: state.Version, LoadedAt: state.LoadedAt, LastGood: state.OnLastGood},
		Suspended: append([]string{}, state.Suspended...), SuspendError: state.SuspendError,
		Handovers: []Handover{}, Discovery: append([]discovery.State{}, s.Discovery()...), Proxies: []Proxy{},
	}
	if state.Plan != nil {
		r.Policy.Services = len(state.Plan.Callers)
	}
	if failure := state.Failure; failure != nil {
		r.Policy.Error, r.Policy.FailedAt = failure.Message, failure.At
	}
	if last := s.Totals().LastRefusal; r.At.Sub(last.At) < refusalShownFor {
		r.Refused = last.Reason
	}
	for _, h := range state.Handovers {
		r.Handovers = append(r.Handovers, Handover{h.Hop, h.From, h.WaitingFor, h.Until})
	}
	for _, p := range s.Proxies() {
		r.Proxies = append(r.Proxies, Proxy{p.Service, p.NodeID, p.Address, p.Envoy, p.NativeOnly, p.State, p.Since, p.Reason, p.Wanted, p.Accepted})
	}
	urgency := map[ads.State]int{ads.Rejecting: 2, ads.Behind: 1}
	slices.SortStableFunc(r.Proxies, func(a, b Proxy) int { return cmp.Compare(urgency[b.State], urgency[a.State]) })
	r.Landed, r.Summary = r.verdict()
	return r
}

func (r *Report) count(state ads.State) (n int) {
	for _, p := range r.Proxies {
		if p.State == state {
			n++
		}
	}
	return n
}

func (r *Report) verdict() (landed bool, summary string) {
	all := len(r.Proxies)
	switch rejecting, behind := r.count(ads.Rejecting), r.count(ads.Behind); {
	case r.Policy.Error != "" && r.Policy.Version != "":
		return false, "the policy files were refused, and the last good policy is being served"
	case !r.Ready:
		return false, whyNotReady(r.Policy.Version != "")
	case rejecting > 0:
		return false, fmt.Sprintf("rejected by %d of %s", rejecting, proxies(all))
	case behind > 0:
		return false, fmt.Sprintf("waiting for %d of %s", behind, proxies(all))
	case r.SuspendError != "":
		return false, "the suspend file has a fault"
	case len(r.Handovers) > 0:
		return false, "retries are still being handed over"
	case all == 0:
		return true, "the policy is loaded, but no proxy is connected"
	}
	return true, proxies(all) + " in sync"
}

func proxies(n int) string {
	if n == 1 {
		return "1 proxy"
	}
	return fmt.Sprintf("%d proxies", n)
}

// Expect counts the report as not landed unless it is of this version of the policy.
func (r *Report) Expect(version string) {
	if r.Policy.Version != version && r.Policy.Version != "" && r.Policy.Error == "" {
		r.Landed, r.Summary = false, fmt.Sprintf("the server has policy %s, and these files are %s", r.Policy.Version, version)
	}
}
