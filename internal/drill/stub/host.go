package stub

import (
	"net"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/retrymesh/retrymesh/internal/drill/scenario"
	"github.com/retrymesh/retrymesh/internal/overlay"
	"github.com/retrymesh/retrymesh/model"
)

// host is one replica of a service.
type host struct {
	*Fleet
	service  *model.Service
	index    int
	at       overlay.Placement
	settings scenario.Stub
	client   *client

	slots *semaphore.Weighted // first come, first served; nil for no limit
	held  atomic.Int64        // attempts that have a slot or wait for one
	turn  atomic.Uint64       // whose turn it is, among hosts that it calls with no proxy

	stopServer func() // nil while it is down
}

func newHost(f *Fleet, service *model.Service, index int, at overlay.Placement) *host {
	h := &host{Fleet: f, service: service, index: index, at: at, settings: f.work.Scenario.Stubs[service.Name]}
	h.client = newClient(service.Proxy != nil)
	if h.settings.Slots > 0 {
		h.slots = semaphore.NewWeighted(int64(h.settings.Slots))
	}
	return h
}

func (h *host) isDown(list []scenario.Fault) bool {
	return slices.ContainsFunc(list, func(f scenario.Fault) bool { return f.Down && f.Service == h.service.Name && f.OnHost(h.index) })
}

func (h *host) open() error {
	if h.stopServer != nil {
		return nil
	}
	listener, err := net.Listen("tcp", h.at.App.String())
	if err != nil {
		return err
	}
	var stop func()
	switch h.service.Protocol {
	case model.GRPC:
		stop = h.serveGRPC(track(listener))
	case model.TCP:
		stop = h.serveTCP(track(listener))
	case model.HTTP, model.HTTP2:
		stop = h.serveHTTP(listener)
	}
	h.stopServer = func() {
		_ = listener.Close() // the server may not have taken it over yet
		stop()
	}
	return nil
}

// close is a crash: connections are cut, and new ones refused.
func (h *host) close() {
	if h.stopServer != nil {
		h.stopServer()
		h.stopServer = nil
	}
}
