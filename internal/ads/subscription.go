package ads

import (
	"slices"
	"strconv"

	discoveryv3 "github.com/envoyproxy/go-control-plane/envoy/service/discovery/v3"
)

// subscription is where a proxy stands with one kind of resource.
type subscription struct {
	kind   kind
	asked  bool
	names  []string // sorted
	blank  bool     // the proxy came with none of this kind, and has been sent none
	owed   bool     // it waits for a response, even an unchanged one
	echoed string   // the nonce in its last request

	responses int       // so far, and the nonce of the last
	sent      resources // all that the proxy has if it accepts the last response
	from      *snapshot // which that came from
	verdict   verdict
}

// verdict is what a proxy made of the last response.
type verdict int

const (
	unsent verdict = iota
	awaited
	accepted
	rejected
)

// note records what a request asks for. It reports whether that gave the verdict on the last response.
func (sub *subscription) note(request *discoveryv3.DiscoveryRequest) (judged bool) {
	if !sub.asked {
		sub.asked, sub.owed, sub.blank = true, true, request.VersionInfo == ""
	}
	before := sub.names
	if !sub.kind.wildcard() {
		sub.names = slices.Sorted(slices.Values(request.ResourceNames))
		sub.sent = sub.sent.where(sub.wants)
	}
	repeated := request.ResponseNonce == sub.echoed
	sub.echoed = request.ResponseNonce
	switch {
	case sub.verdict == awaited && request.ResponseNonce == strconv.Itoa(sub.responses):
		if sub.verdict = accepted; request.ErrorDetail != nil {
			sub.verdict = rejected
		}
		return true
	case !sub.kind.wildcard() && len(sub.names) == 0:
		sub.verdict = accepted // Envoy does not answer what it has stopped asking for
	case !repeated || request.ErrorDetail != nil:
	case sub.kind == endpoints, sub.kind == routes && slices.Equal(sub.names, before):
		// A rebuilt cluster or listener asks again with what looks like a repeated ACK, and warms until it is answered.
		sub.owed = true
	}
	return false
}

func (sub *subscription) wants(r *resource) bool {
	_, named := slices.BinarySearch(sub.names, r.name)
	return named || sub.kind.wildcard()
}

// update returns the response that gives the proxy what it has asked for of rs,
// or nil if none is needed. What it rejected counts as sent, and is not sent again.
func (sub *subscription) update(from *snapshot, rs resources) *discoveryv3.DiscoveryResponse {
	if !sub.asked {
		return nil
	}
	rs = rs.where(sub.wants)
	changed := rs.where(func(r *resource) bool { return sub.sent.find(r.name) != r })
	if sub.kind.wildcard() {
		if !sub.owed && slices.Equal(rs, sub.sent) {
			return nil
		}
		changed = rs
	} else if sub.owed || len(changed) > 0 && sub.verdict != accepted {
		changed = rs // there is no telling which of them it has
	}
	if sub.owed = false; len(changed) == 0 && !sub.kind.wildcard() {
		return nil
	}
	sub.responses++
	sub.sent, sub.from, sub.verdict, sub.blank = rs, from, awaited, false
	response := &discoveryv3.DiscoveryResponse{TypeUrl: typeURLs[sub.kind], VersionInfo: rs.version(), Nonce: strconv.Itoa(sub.responses)}
	for _, r := range changed {
		response.Resources = append(response.Resources, r.body)
	}
	return response
}

// holds reports whether the proxy has accepted all of rs.
func (sub *subscription) holds(rs resources) bool {
	return len(rs) == 0 || sub.verdict == accepted && !slices.ContainsFunc(rs, func(r *resource) bool { return sub.sent.find(r.name) != r })
}
