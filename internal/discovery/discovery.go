// Package discovery follows the endpoints of services in files and in Kubernetes.
// When a source fails, its last endpoints stay.
package discovery

import (
	"cmp"
	"context"
	"log/slog"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/retrymesh/retrymesh/model"
)

// Manager runs a source for each discovery block. It is safe for concurrent use.
type Manager struct {
	log      *slog.Logger
	onChange func(service string)
	cluster  *cluster
	running  sync.WaitGroup

	mu      sync.Mutex
	sources map[sourceKey]*source
	closed  bool
}

// sourceKey is a service's discovery block without its position, so that moving the block restarts nothing.
type sourceKey struct {
	service string
	block   model.Discovery
}

func keyOf(s *model.Service) sourceKey {
	block := *s.Discovery
	if block.Kind == model.FromFile {
		block.Path = block.File()
	}
	block.At = model.Pos{}
	return sourceKey{s.Name, block}
}

type source struct {
	State
	hosts []model.Address
	stop  context.CancelFunc
}

// State is how one service's discovery is doing.
type State struct {
	Service   string    `json:"service"`
	Source    string    `json:"source"`
	Loaded    bool      `json:"loaded"` // it has answered at least once
	Endpoints int       `json:"endpoints"`
	Changed   time.Time `json:"changed,omitzero"` // when the endpoints last did
	Error     string    `json:"error,omitempty"`  // why it is failing now
}

// reporter takes all of a service's hosts, or else why they are unknown.
type reporter func(hosts []netip.AddrPort, err error)

// New returns a manager with no sources. It reads no kubeconfig until a policy needs one; an
// empty kubeconfig means kubectl's, or else the pod's own credentials.
//
// Each source calls onChange from its own goroutine, with no lock held, when it first loads and when its endpoints change.
func New(log *slog.Logger, kubeconfig string, onChange func(service string)) *Manager {
	m := &Manager{log: log, onChange: onChange}
	m.cluster = newCluster(kubeconfig, &m.running)
	return m
}

// Watch starts and stops sources to match the mesh. It waits for none of them.
func (m *Manager) Watch(mesh *model.Mesh) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.closed {
		return
	}
	wanted := map[sourceKey]*source{}
	for _, s := range mesh.Services {
		if s.Discovery == nil {
			continue
		}
		key := keyOf(s)
		if wanted[key] = m.sources[key]; wanted[key] == nil {
			wanted[key] = m.start(key)
		}
	}
	for key, s := range m.sources {
		if wanted[key] == nil {
			s.stop()
		}
	}
	m.sources = wanted
}

func (m *Manager) start(key sourceKey) *source {
	ctx, stop := context.WithCancel(context.Background())
	s := &source{State: State{Service: key.service, Source: key.block.String()}, stop: stop}
	follow := followFile
	if key.block.Kind == model.FromKubernetes {
		follow = m.cluster.follow
	}
	m.running.Go(func() {
		follow(ctx, key.block, func(hosts []netip.AddrPort, err error) {
			if ctx.Err() == nil && m.record(s, hosts, err) {
				m.onChange(key.service)
			}
		})
	})
	return s
}

func (m *Manager) record(s *source, found []netip.AddrPort, err error) (changed bool) {
	hosts := addresses(found)
	m.mu.Lock()
	before := s.State
	if err != nil {
		s.Error = err.Error()
	} else {
		s.Error = ""
		if changed = !s.Loaded || !slices.Equal(hosts, s.hosts); changed {
			s.hosts, s.Loaded, s.Endpoints, s.Changed = hosts, true, len(hosts), time.Now()
		}
	}
	after := s.State
	m.mu.Unlock()

	if before != after {
		m.logChange(before, after)
	}
	return changed
}

func (m *Manager) logChange(before, after State) {
	log := m.log.With("service", after.Service, "source", after.Source)
	switch {
	case after.Error != "" && after.Loaded:
		log.Error("discovery is failing; its last endpoints stay", "endpoints", after.Endpoints, "error", after.Error)
	case after.Error != "":
		log.Error("discovery has not loaded; its callers' proxies wait", "error", after.Error)
	case after.Endpoints == 0:
		log.Warn("discovery found no endpoints")
	case before.Error != "":
		log.Info("discovery recovered", "endpoints", after.Endpoints)
	default:
		log.Info("endpoints discovered", "endpoints", after.Endpoints)
	}
}

func addresses(found []netip.AddrPort) (hosts []model.Address) {
	slices.SortFunc(found, netip.AddrPort.Compare)
	for _, host := range slices.Compact(found) {
		hosts = append(hosts, model.Address{Host: host.Addr().String(), Port: host.Port()})
	}
	return hosts
}

// Endpoints returns a service's hosts, which the caller must not change. Discovered ones are IP
// addresses. Until loaded they are unknown, which is not the same as there being none.
func (m *Manager) Endpoints(s *model.Service) (hosts []model.Address, loaded bool) {
	if s.Discovery == nil {
		return s.Endpoints, true
	}
	key := keyOf(s)
	m.mu.Lock()
	defer m.mu.Unlock()
	if source := m.sources[key]; source != nil {
		return source.hosts, source.Loaded
	}
	return nil, false
}

// States describes every source, by service.
func (m *Manager) States() []State {
	m.mu.Lock()
	defer m.mu.Unlock()
	states := make([]State, 0, len(m.sources))
	for _, s := range m.sources {
		states = append(states, s.State)
	}
	slices.SortFunc(states, func(a, b State) int { return cmp.Compare(a.Service, b.Service) })
	return states
}

// Close stops every source, and returns once onChange can no longer be called.
func (m *Manager) Close() {
	m.mu.Lock()
	m.closed = true
	for _, s := range m.sources {
		s.stop()
	}
	m.mu.Unlock()
	m.running.Wait()
}

// pause reports whether d passed before ctx ended.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
