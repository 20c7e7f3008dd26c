package model

// Provenance is a hop's part in retry provenance. It is zero on paths where no service has opted in.
type Provenance struct {
	Counts      bool // its proxy reads and writes the count of retries made so far
	StartsCount bool // no enforcing hop is above it, so it may create the count

	// SecondChance lets a hop that is not the owner retry once: an error that
	// the callee calls its own, or no response, on a request not yet retried.
	SecondChance bool

	// Gap is a hop between a second chance and the owner below it whose caller
	// has not promised to forward the count, or is an edge. It is nil if there is none.
	Gap *Hop
}

// HasProvenance reports whether the service promises to forward the count and to mark its errors.
func (s *Service) HasProvenance() bool { return s.Provenance.Or(false) }

// MostAttempts is how many attempts the proxy may make of one call, as the owner or by provenance.
func (h *Hop) MostAttempts() int {
	if h.Provenance.SecondChance {
		return 2
	}
	return h.Attempts
}

// MaxIfCountLost is the largest amplification of any hop if services drop the count.
func (p *Plan) MaxIfCountLost() Factor {
	worst := Factor(1)
	for hop := range p.Hops() {
		worst = max(worst, hop.IfCountLost)
	}
	return worst
}

// Tally is the retries on a path, from which its amplification follows.
type Tally struct {
	App           Factor // the product of application attempts
	Owner         Factor // the owner's attempts, or 1
	SecondChances Factor
}

// NoRetries is the tally of a path with no hop.
var NoRetries = Tally{App: 1, Owner: 1}

// Then returns the tally of the path that goes on through hop.
func (t Tally) Then(hop *Hop) Tally {
	app := Factor(hop.AppAttempts.Or(1))
	if hop.Cyclic && app > 1 {
		app = Unbounded
	}
	t.App, t.Owner = t.App.Times(app), t.Owner.Times(Factor(hop.Attempts))
	if hop.Provenance.SecondChance {
		t.SecondChances++
	}
	return t
}

// Amplification is the bound while the count is forwarded: a retried request
// is retried nowhere below, so each second chance only adds one.
func (t Tally) Amplification() Factor { return t.App.Times(t.Owner + t.SecondChances) }

// IfCountLost is the bound when it is not: the owner may then retry each second chance in full.
func (t Tally) IfCountLost() Factor { return t.App.Times(t.Owner).Times(t.SecondChances + 1) }
