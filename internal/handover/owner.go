package handover

import (
	"slices"
	"time"

	"github.com/retrymesh/retrymesh/model"
)

// hopName is what a hop keeps from one plan to the next.
type hopName struct{ caller, callee, route string }

func nameOf(hop *model.Hop) hopName { return hopName{hop.Caller.Name, hop.Callee.Name, hop.Route.Name} }

// owner is a hop that owns retries, or did until lately.
type owner struct {
	hopName
	label   string
	since   time.Time     // when it became an owner, or stopped being one
	timeout time.Duration // of its calls
	busy    time.Time     // until when calls made under an earlier, longer timeout may last

	hop      *model.Hop // while it owns
	started  bool
	blockers []blocker

	released time.Time // when its proxies had all given retries up; zero until then
	lagging  []string
}

func later(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }
