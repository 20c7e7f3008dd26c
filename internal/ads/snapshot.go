package ads

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/retrymesh/retrymesh/internal/overlay"
	"github.com/retrymesh/retrymesh/model"
	"github.com/retrymesh/retrymesh/translate"
)

// snapshot is one service's whole config, shared by its streams and never changed.
type snapshot struct {
	origin    *origin
	resources [kinds]resources
	versions  [kinds]string
	standIn   bool // it is an old config, served because the current one cannot be
}

// origin is the plan that a snapshot was translated from. Its feed keeps it
// in step with the mesh's plan, and detaches it on moving on, so that no old one is kept alive.
type origin struct{ atomic.Pointer[model.Caller] }

func (o *origin) detach() { o.Store(overlay.Detached(o.Load())) }

func (s *snapshot) caller() *model.Caller { return s.origin.Load() }

func (p *pool) translate(caller *model.Caller) *snapshot {
	config, s := translate.Proxy(caller), &snapshot{origin: &origin{}}
	s.origin.Store(caller)
	for _, r := range config.Clusters {
		s.resources[clusters] = append(s.resources[clusters], p.pack(clusters, r.Name, r))
	}
	for _, r := range config.Endpoints {
		s.resources[endpoints] = append(s.resources[endpoints], p.pack(endpoints, r.ClusterName, r))
	}
	for _, r := range config.Listeners {
		s.resources[listeners] = append(s.resources[listeners], p.pack(listeners, r.Name, r))
	}
	for _, r := range config.Routes {
		s.resources[routes] = append(s.resources[routes], p.pack(routes, r.Name, r))
	}
	for k := range kinds {
		s.versions[k] = s.resources[k].sorted().version()
	}
	return s
}

// version names the whole config. It is empty for no config.
func (s *snapshot) version() string {
	if s == nil {
		return ""
	}
	hash := sha256.Sum256([]byte(strings.Join(s.versions[:], "")))
	return hex.EncodeToString(hash[:8])
}

func (s *snapshot) with(k kind, rs resources) *snapshot {
	if slices.Equal(rs, s.resources[k]) {
		return s
	}
	changed := *s
	changed.resources[k], changed.versions[k] = rs, rs.version()
	return &changed
}

// standIn returns old without the retries that current, which may be nil, no longer
// allows. So suspension and handover reach even a proxy that cannot move on.
func (p *pool) standIn(old, current *snapshot) *snapshot {
	var allowed *model.Caller
	if current != nil {
		allowed = current.caller()
	}
	s := *old
	before := old.caller()
	if caller := overlay.Outdated(before, allowed); caller != before {
		restrained := p.translate(overlay.Detached(caller))
		s = *old.with(routes, restrained.resources[routes])
		s.origin = restrained.origin
	}
	s.standIn = true
	return &s
}
