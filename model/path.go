package model

import (
	"math"
	"strconv"
	"strings"
)

// The codes of the findings whose waivers analysis itself must know of.
const (
	CodeAmplification  = "amplification"
	CodeStackedRetries = "stacked-retries"
)

// Factor is a number of requests for each one that a user made.
type Factor int64

// Unbounded is the factor below application retries on a cycle.
const Unbounded Factor = math.MaxInt64

// largestFactor is where products stop growing: the largest integer that JSON carries exactly.
const largestFactor Factor = 1 << 53

// Times multiplies without overflowing.
func (f Factor) Times(g Factor) Factor {
	switch {
	case f == 0 || g == 0:
		return 0
	case f == Unbounded || g == Unbounded:
		return Unbounded
	case f > largestFactor/g:
		return largestFactor
	}
	return f * g
}

func (f Factor) String() string {
	if f == Unbounded {
		return "unbounded"
	}
	return strconv.FormatInt(int64(f), 10)
}

// Path is a run of hops, each directly above the next.
type Path []*Hop

// Product is how many requests one call at the top can become at the bottom.
func (p Path) Product() Factor { return p.Tally().Amplification() }

// Tally counts the retries on the path.
func (p Path) Tally() Tally {
	tally := NoRetries
	for _, hop := range p {
		tally = tally.Then(hop)
	}
	return tally
}

// Waiver returns the first accept entry for code along the path, or nil.
func (p Path) Waiver(code string) *Waiver {
	for _, hop := range p {
		if w := hop.Waiver(code); w != nil {
			return w
		}
	}
	return nil
}

// String names the services on the path, leaving out the middle of a long one.
func (p Path) String() string {
	const shownAtEachEnd = 6
	if len(p) == 0 {
		return ""
	}
	var b strings.Builder
	b.WriteString(p[0].Caller.Name)
	for i := 0; i < len(p); i++ {
		if hidden := len(p) - 2*shownAtEachEnd; i == shownAtEachEnd && hidden > 1 {
			b.WriteString(" -> (" + strconv.Itoa(hidden) + " more)")
			i += hidden
		}
		b.WriteString(strings.TrimPrefix(p[i].String(), p[i].Caller.Name))
	}
	return b.String()
}
