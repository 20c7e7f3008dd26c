package lint

import (
	"github.com/retrymesh/retrymesh/internal/diag"
	"github.com/retrymesh/retrymesh/model"
)

// timePath is a hop with the one above it that sets its available time, if there is one.
func timePath(hop *model.Hop) model.Path {
	if above := hop.Time.Available.Above; above != nil {
		return model.Path{above, hop}
	}
	return model.Path{hop}
}

// availablePos is the line that limits the time available to a hop.
func availablePos(hop *model.Hop) model.Pos {
	available := hop.Time.Available
	if available.Deadline != nil {
		return available.Deadline.At
	}
	above := available.Above
	switch {
	case above.Time.Try < above.Time.Timeout:
		return above.Call.Retry.PerTryTimeout.At
	case above.Time.Cut() || above.Time.Limit.At.IsZero():
		return above.Pos()
	}
	return above.Time.Limit.At
}

// noteAvailable points at the lines from which a hop's available time follows.
func noteAvailable(finding *diag.Diagnostic, hop *model.Hop) {
	available, caller := hop.Time.Available, hop.Caller
	if available.Deadline != nil {
		finding.Notef(availablePos(hop), "%s works on a request for %s at most", caller.Name, available.Deadline.Value)
	} else {
		finding.Notef(availablePos(hop), "%s waits %s for an attempt", available.Above, available.Above.Time.Try)
	}
	finding.Notef(caller.Reserve.At, "%s keeps %s for its own reply", caller.Name, caller.Reserve.Value)
}
