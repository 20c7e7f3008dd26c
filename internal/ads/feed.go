package ads

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/retrymesh/retrymesh/internal/overlay"
	"github.com/retrymesh/retrymesh/model"
	"github.com/retrymesh/retrymesh/translate"
)

// audience is the proxies that get the same config.
type audience struct {
	service string
	envoy   model.Generation
}

// feed keeps an audience's config current for as long as any of it is connected.
type feed struct {
	audience
	streams map[*stream]bool // guarded by the server's mutex
	offer   atomic.Pointer[offer]

	refreshing sync.Mutex
	translated *snapshot // without discovered hosts
}

// offer is what an audience should have. The zero offer means that there is no policy yet.
type offer struct {
	config  *snapshot
	missing []string // callees whose discovery has not loaded; config must not be sent while there are any
	refusal error    // the policy has no proxy for the service
	at      time.Time
}

func (o *offer) same(other *offer) bool {
	sameConfig := o.config == other.config || o.config.version() == other.config.version()
	return sameConfig && slices.Equal(o.missing, other.missing) && (o.refusal == nil) == (other.refusal == nil)
}

// refresh brings a feed up to date, and wakes its streams only if that changed anything.
func (s *Server) refresh(f *feed, cause time.Time) {
	f.refreshing.Lock()
	defer f.refreshing.Unlock()
	plan := s.plan.Load()
	if plan == nil {
		return
	}
	next := &offer{at: cause}
	caller, err := proxied(plan, f.service)
	if err != nil {
		next.refusal = err
		f.replace(nil)
	} else {
		if caller = overlay.ForEnvoy(caller, f.envoy); f.translated != nil && translate.Unchanged(f.translated.caller(), caller) {
			f.translated.origin.Store(caller)
		} else {
			s.tally.translations.Add(1)
			f.replace(s.pool.translate(caller))
		}
		next.config, next.missing = s.discovered.fill(f.translated)
	}
	if next.same(f.offer.Load()) {
		return
	}
	f.offer.Store(next)
	s.mu.Lock()
	defer s.mu.Unlock()
	for st := range f.streams {
		st.wake()
	}
}

func (f *feed) replace(translated *snapshot) {
	if f.translated != nil {
		f.translated.origin.detach() // a proxy may keep it for long
	}
	f.translated = translated
}

// close is for a feed with no streams left.
func (f *feed) close() {
	f.refreshing.Lock()
	defer f.refreshing.Unlock()
	f.replace(nil)
}

// calls reports whether the feed's config has a cluster for service.
func (f *feed) calls(service string) bool {
	f.refreshing.Lock()
	defer f.refreshing.Unlock()
	return f.translated != nil && f.translated.resources[clusters].find(service) != nil
}

func proxied(plan *model.Plan, service string) (*model.Caller, error) {
	caller := plan.Caller(service)
	switch {
	case caller == nil:
		return nil, status.Errorf(codes.NotFound, "the policy has no service %q; node.cluster must name one", service)
	case caller.Service.Proxy == nil:
		return nil, status.Errorf(codes.NotFound, "the policy says that service %q has proxied = false", service)
	}
	return caller, nil
}
