// Package journal records every request of a drill as a tree: a call has
// attempts, which reach a stub, and an attempt makes calls of its own.
//
// A record's fields are written by the goroutine that began it. Read them only
// once the stubs have halted.
package journal

import (
	"hash/fnv"
	"strconv"
	"sync"
	"time"

	"github.com/retrymesh/retrymesh/internal/drill/scenario"
	"github.com/retrymesh/retrymesh/model"
)

// Journal is the record of one run. Its times count from the start of the first phase.
type Journal struct {
	Phases   []Span
	Requests []*Request
	Calls    []*Call // by ID

	seed  int
	mu    sync.Mutex
	start time.Time
}

// Span is a stretch of a run.
type Span struct{ Start, End time.Duration }

// New returns an empty journal.
func New(seed int) *Journal { return &Journal{seed: seed, start: time.Now()} }

// StartClock makes this moment time zero. Call it before the first request.
func (j *Journal) StartClock() {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.start = time.Now()
}

// Now is the time on the journal's clock.
func (j *Journal) Now() time.Duration {
	j.mu.Lock()
	defer j.mu.Unlock()
	return time.Since(j.start)
}

// Length is when the last phase ended.
func (j *Journal) Length() time.Duration { return j.Phases[len(j.Phases)-1].End }

// Sent is how many requests there have been so far.
func (j *Journal) Sent() int {
	j.mu.Lock()
	defer j.mu.Unlock()
	return len(j.Requests)
}

// Enter records a user's request, and returns the call that carries it to its first service.
func (j *Journal) Enter(request *Request, service *model.Service, route *model.Route) *Call {
	j.mu.Lock()
	defer j.mu.Unlock()
	request.ID, request.arrivals = len(j.Requests), map[*model.Hop]int{}
	j.Requests = append(j.Requests, request)
	request.Call = j.add(&Call{
		Request: request, Callee: service, Route: route, AppAttempt: 1,
		key: mix(uint64(j.seed), request.Service+" "+request.Route, request.Phase, request.Index),
	})
	return request.Call
}

// Begin records a call that a stub makes to serve an attempt.
func (j *Journal) Begin(parent *Attempt, hop *model.Hop, appAttempt int) *Call {
	j.mu.Lock()
	defer j.mu.Unlock()
	call := j.add(&Call{
		Request: parent.Call.Request, Parent: parent, Hop: hop, Callee: hop.Callee, Route: hop.Route, AppAttempt: appAttempt,
		key: mix(parent.key, hop.String(), appAttempt),
	})
	parent.Calls = append(parent.Calls, call)
	return call
}

func (j *Journal) add(call *Call) *Call {
	call.ID, call.Start = len(j.Calls), time.Since(j.start)
	j.Calls = append(j.Calls, call)
	return call
}

// Arrive records an attempt at a host. Number is what the proxy said of it, or 0. It returns nil if there is no such call.
func (j *Journal) Arrive(callID string, host, number int) *Attempt {
	j.mu.Lock()
	defer j.mu.Unlock()
	id, err := strconv.Atoi(callID)
	if err != nil || id < 0 || id >= len(j.Calls) {
		return nil
	}
	call := j.Calls[id]
	call.Request.arrivals[call.Hop]++
	attempt := &Attempt{
		Call: call, Host: host, Number: max(number, len(call.Attempts)+1), Nth: call.Request.arrivals[call.Hop],
		Arrived: time.Since(j.start), key: mix(call.key, "", len(call.Attempts)),
	}
	call.Attempts = append(call.Attempts, attempt)
	return attempt
}

// mix derives a key from a record's place in its tree, which unlike its ID does not depend on timing.
func mix(parent uint64, name string, numbers ...int) uint64 {
	text := strconv.AppendUint([]byte(name+" "), parent, 16)
	for _, n := range numbers {
		text = strconv.AppendInt(append(text, ' '), int64(n), 10)
	}
	hash := fnv.New64a()
	hash.Write(text)
	return hash.Sum64()
}

// Request is one that a user made.
type Request struct {
	scenario.Entry
	ID           int
	Phase, Index int           // the index is among those of its traffic in that phase
	Scheduled    bool          // it had a time, being part of a rate
	Lag          time.Duration // how long after its time it was sent
	Call         *Call

	arrivals map[*model.Hop]int
}
