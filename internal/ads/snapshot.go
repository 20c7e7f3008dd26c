package ads

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"github.com/envoyproxy/go-control-plane/pkg/resource/v3"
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

var typeURLs = [kinds]string{resource.ClusterType, resource.EndpointType, resource.ListenerType, resource.RouteType}

// wildcard reports whether a proxy takes every resource of this kind, rather than asking by name.
func (k kind) wildcard() bool { return k == clusters || k == listeners }

// snapshot is one proxy's config, marshalled once for all the streams that share it.
type snapshot [kinds][]packed

type packed struct {
	name string
	body *anypb.Any
	hash [sha256.Size]byte
}

func newSnapshot(config *translate.Config) *snapshot {
	var s snapshot
	add := func(k kind, name string, message proto.Message) {
		body := translate.Pack(message)
		s[k] = append(s[k], packed{name, body, sha256.Sum256(body.Value)})
	}
	for _, r := range config.Clusters {
		add(clusters, r.Name, r)
	}
	for _, r := range config.Endpoints {
		add(endpoints, r.ClusterName, r)
	}
	for _, r := range config.Listeners {
		add(listeners, r.Name, r)
	}
	for _, r := range config.Routes {
		add(routes, r.Name, r)
	}
	return &s
}

// pick returns the resources of a kind that a proxy has asked for, given their
// sorted names. Their version is a hash of them, so replicas agree on it.
func (s *snapshot) pick(k kind, names []string) (bodies []*anypb.Any, version string) {
	hash := sha256.New()
	for _, r := range s[k] {
		if _, asked := slices.BinarySearch(names, r.name); asked || k.wildcard() {
			bodies = append(bodies, r.body)
			hash.Write(r.hash[:])
		}
	}
	return bodies, hex.EncodeToString(hash.Sum(nil)[:8])
}
