package control

import (
	"time"

	"github.com/retrymesh/retrymesh/internal/diag"
	"github.com/retrymesh/retrymesh/internal/handover"
	"github.com/retrymesh/retrymesh/model"
)

// State is where the control plane stands. Its slices are shared, and read-only.
type State struct {
	Plan     *model.Plan // as the policy has it, before suspension and handover; nil until one has loaded
	Version  string      // a hash of the policy's text and variables, the same on every replica
	LoadedAt time.Time
	Ready    bool // proxies are being served

	Reloads       uint64   // changed policies that were taken, the first included
	FailedReloads uint64   // and that were refused
	Failure       *Failure // why the files on disk are not being served; nil if they are
	OnLastGood    bool     // Plan is from the --last-good copy

	Suspended    []string // services to which no proxy retries, sorted; "*" is all
	SuspendError string   // what is wrong with the suspend file, if anything
	Handovers    []handover.Pending
}

// Failure is a load that was refused.
type Failure struct {
	At       time.Time
	Message  string    // a line for each error
	Findings diag.List // the errors; empty if a path could not be read at all
}

// State returns where the loop stands. It may be called at any time, and does not block.
func (l *Loop) State() State {
	if state := l.state.Load(); state != nil {
		return *state
	}
	return State{}
}
