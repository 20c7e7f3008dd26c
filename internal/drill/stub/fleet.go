// Package stub stands in for a mesh's services. A stub makes the calls that its
// policy declares, misbehaves as a scenario says, and writes all of it in a journal.
//
// Over HTTP and gRPC a stub is built on the middleware package, as a real service would be.
// Stubs share a process, so a request need carry only the ID of its call.
package stub

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/retrymesh/retrymesh/internal/drill/journal"
	"github.com/retrymesh/retrymesh/internal/drill/scenario"
	"github.com/retrymesh/retrymesh/internal/drill/workload"
	"github.com/retrymesh/retrymesh/internal/overlay"
)

// patience is how long a user waits where neither scenario nor policy says.
const patience = 30 * time.Second

// Fleet is every stub of one run.
type Fleet struct {
	work    *workload.Workload
	journal *journal.Journal
	placed  map[string][]overlay.Placement
	hosts   []*host
	users   *client
	faults  atomic.Pointer[faults]

	halted  context.Context
	halt    context.CancelFunc
	mu      sync.Mutex // orders each admit before Halt's wait
	serving sync.WaitGroup
}

// faults are those of the current phase.
type faults struct {
	list  []scenario.Fault
	ended chan struct{}
}

// Start has a healthy stub listen at each placement, by service and then replica.
func Start(work *workload.Workload, placed map[string][]overlay.Placement, j *journal.Journal) (*Fleet, error) {
	f := &Fleet{work: work, journal: j, placed: placed, users: newClient(false)}
	f.halted, f.halt = context.WithCancel(context.Background())
	f.faults.Store(&faults{ended: make(chan struct{})})
	for _, service := range work.Services {
		for index, at := range placed[service.Name] {
			f.hosts = append(f.hosts, newHost(f, service, index, at))
		}
	}
	if err := f.SetFaults(nil); err != nil {
		f.Stop()
		return nil, err
	}
	return f, nil
}

// SetFaults replaces the faults in force.
func (f *Fleet) SetFaults(list []scenario.Fault) error {
	close(f.faults.Swap(&faults{list: list, ended: make(chan struct{})}).ended)
	for _, h := range f.hosts {
		if h.isDown(list) {
			h.close()
		} else if err := h.open(); err != nil {
			return fmt.Errorf("the stub for %s cannot listen: %w", h.service.Name, err)
		}
	}
	return nil
}

// Send makes a user's request, and returns when it has ended. A timeout of 0 follows the policy.
func (f *Fleet) Send(ctx context.Context, request *journal.Request, timeout time.Duration) {
	service, route := f.work.Plan.Mesh.Service(request.Service), f.work.Route(request.Entry)
	if route != nil {
		timeout = cmp.Or(timeout, route.Deadline.Or(0))
	}
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(timeout, patience))
	defer cancel()
	call := f.journal.Enter(request, service, route)
	endpoints := f.placed[service.Name][0].Endpoints
	call.Reply = f.users.send(ctx, message{call: call, Request: entryRequest, to: endpoints[request.Index%len(endpoints)], counted: f.work.Counted(request.Entry)})
	call.End = f.journal.Now()
}

// admit reports whether an attempt may be served. If so, call f.serving.Done afterwards.
func (f *Fleet) admit() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.halted.Err() != nil {
		return false
	}
	f.serving.Add(1)
	return true
}

// Halt ends whatever work is left. Nothing is written in the journal once it returns.
func (f *Fleet) Halt() {
	f.mu.Lock()
	f.halt()
	f.mu.Unlock()
	f.serving.Wait()
}

// Stop halts the stubs, and closes their listeners and connections.
func (f *Fleet) Stop() {
	f.Halt()
	f.users.close()
	for _, h := range f.hosts {
		h.client.close()
		h.close()
	}
}
