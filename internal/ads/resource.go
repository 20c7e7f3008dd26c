package ads

import (
	"crypto/sha256"
	"encoding/hex"
	"runtime"
	"slices"
	"strings"
	"sync"
	"weak"

	resourcev3 "github.com/envoyproxy/go-control-plane/pkg/resource/v3"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/anypb"

	"github.com/retrymesh/retrymesh/translate"
)

// kind is a type of resource. Updates go out in this order, so that nothing is named before it exists.
type kind int

const (
	clusters kind = iota
	endpoints
	listeners
	routes
	kinds
)

var typeURLs = [kinds]string{resourcev3.ClusterType, resourcev3.EndpointType, resourcev3.ListenerType, resourcev3.RouteType}

func (k kind) String() string {
	return [kinds]string{"clusters", "endpoints", "listeners", "routes"}[k]
}

// wildcard reports whether a proxy takes every resource of this kind, and drops any that a response leaves out.
func (k kind) wildcard() bool { return k == clusters || k == listeners }

// resource is one marshalled cluster, assignment, listener or route configuration.
type resource struct {
	name string
	body *anypb.Any
	hash [sha256.Size]byte
}

// resources are of one kind, and sorted by name. They are shared, so they are never changed in place.
type resources []*resource

func (rs resources) find(name string) *resource {
	if i, found := slices.BinarySearchFunc(rs, name, func(r *resource, name string) int { return strings.Compare(r.name, name) }); found {
		return rs[i]
	}
	return nil
}

// plus adds those of others whose names are new.
func (rs resources) plus(others resources) resources {
	added := others.where(func(r *resource) bool { return rs.find(r.name) == nil })
	if len(added) == 0 {
		return rs
	}
	return append(added, rs...).sorted()
}

func (rs resources) where(keep func(*resource) bool) (kept resources) {
	for _, r := range rs {
		if keep(r) {
			kept = append(kept, r)
		}
	}
	return kept
}

func (rs resources) sorted() resources {
	slices.SortFunc(rs, func(a, b *resource) int { return strings.Compare(a.name, b.name) })
	return rs
}

// version is a hash of the contents, so replicas agree on it.
func (rs resources) version() string {
	hash := sha256.New()
	for _, r := range rs {
		hash.Write(r.hash[:])
	}
	return hex.EncodeToString(hash.Sum(nil)[:8])
}

// pool keeps one copy of each resource for as long as anything uses it, so
// equal resources are equal pointers. Most proxies have the same listener.
type pool struct {
	mu     sync.Mutex
	shared map[poolKey]weak.Pointer[resource]
}

type poolKey struct {
	kind kind
	hash [sha256.Size]byte
}

// Most resources are in the pool already, so each is marshalled here and copied only if it is not.
var scratch = sync.Pool{New: func() any { return new([]byte) }}

func (p *pool) pack(k kind, name string, message proto.Message) *resource {
	encoded := scratch.Get().(*[]byte)
	defer scratch.Put(encoded)
	*encoded = translate.AppendEncoded((*encoded)[:0], message)
	key := poolKey{k, sha256.Sum256(*encoded)}
	p.mu.Lock()
	defer p.mu.Unlock()
	r := p.shared[key].Value()
	if r == nil {
		r = &resource{name, &anypb.Any{TypeUrl: typeURLs[k], Value: slices.Clone(*encoded)}, key.hash}
		p.shared[key] = weak.Make(r)
		runtime.AddCleanup(r, p.forget, key)
	}
	return r
}

func (p *pool) forget(key poolKey) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.shared[key].Value() == nil { // it may have been packed again since
		delete(p.shared, key)
	}
}
