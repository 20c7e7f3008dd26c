package translate

import (
	"slices"

	"github.com/retrymesh/retrymesh/model"
)

// Unchanged reports, cheaply, that two plans for a service translate to the same bytes.
// It compares settings by identity, so it says yes only for files that a cache has kept decoded.
func Unchanged(old, current *model.Caller) bool {
	return old.Envoy == current.Envoy && sameService(old.Service, current.Service) && slices.EqualFunc(old.Links, current.Links, sameLink)
}

// Each decoding of a service gives it a catch-all of its own. The other fields are those that overlays replace.
func sameService(a, b *model.Service) bool {
	return a.CatchAll() == b.CatchAll() && a.Proxy == b.Proxy && a.TLS == b.TLS && a.HealthCheck == b.HealthCheck &&
		a.Discovery == b.Discovery && slices.Equal(a.Endpoints, b.Endpoints)
}

func sameLink(a, b *model.Link) bool {
	return sameService(a.Callee, b.Callee) && a.Call == b.Call && a.Dependency.Listen == b.Dependency.Listen && slices.EqualFunc(a.Hops, b.Hops, sameHop)
}

func sameHop(a, b *model.Hop) bool {
	p, q := a.Provenance, b.Provenance
	return a.Route == b.Route && a.Call == b.Call && a.Attempts == b.Attempts && a.Role == b.Role &&
		a.Time.Timeout == b.Time.Timeout && a.Time.Try == b.Time.Try && a.Time.Idle == b.Time.Idle &&
		p.Counts == q.Counts && p.StartsCount == q.StartsCount && p.SecondChance == q.SecondChance
}
