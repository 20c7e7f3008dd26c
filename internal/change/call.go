package change

import (
	"slices"
	"strconv"

	"github.com/retrymesh/retrymesh/internal/describe"
	"github.com/retrymesh/retrymesh/model"
)

// Kind is the most important thing that happened to a call.
type Kind int

// The kinds, gravest first.
const (
	LostRetries Kind = iota // the call is still made, and no longer retried
	GainedRetries
	Altered
	Added
	Removed
)

func (k Kind) String() string {
	return [...]string{"lost-retries", "gained-retries", "altered", "added", "removed"}[k]
}

// Call is a change to a hop or, if Route is empty, to what all hops of a dependency share.
type Call struct {
	Kind                  Kind
	Caller, Callee, Route string
	Settings              []Setting
	Reason                string // why it now retries or does not, if that has changed
	ReasonAt              model.Pos
	Untouched             bool // the caller's file is as it was
}

func (c Call) String() string {
	name := c.Caller + " -> " + c.Callee
	switch c.Route {
	case "":
		return name + ", every route"
	case model.CatchAllName:
		return name
	}
	return name + " (" + c.Route + ")"
}

// Setting is a value before and after. Old is empty for a call that is added, and New for one that is removed.
type Setting struct {
	Name string `json:"name"`
	Old  string `json:"old,omitempty"`
	New  string `json:"new,omitempty"`
}

func (s Setting) String() string {
	if s.Old == "" || s.New == "" {
		return s.Old + s.New
	}
	return s.Old + " -> " + s.New
}

// outcome is what every hop has, whether or not it retries.
func outcome(hop *model.Hop) []describe.Fact {
	attempts := strconv.Itoa(hop.Attempts)
	if hop.Provenance.SecondChance {
		attempts += "+1 by provenance"
	}
	facts := []describe.Fact{
		{Name: "attempts", Value: attempts},
		{Name: "amplification", Value: hop.Amplification.String()},
		{Name: "timeout", Value: describe.Duration(hop.Time.Timeout)},
	}
	if hop.IfCountLost > hop.Amplification {
		facts = append(facts, describe.Fact{Name: "amplification if the count is lost", Value: hop.IfCountLost.String()})
	}
	return facts
}

// differences lists the facts whose values differ. Those that ignore names follow from another change.
func differences(before, after []describe.Fact, ignore func(name string) bool) (settings []Setting) {
	const unset = "none"
	value := func(facts []describe.Fact, name string) string {
		i := slices.IndexFunc(facts, func(f describe.Fact) bool { return f.Name == name })
		if i < 0 || facts[i].Value == "off" {
			return unset
		}
		return facts[i].Value
	}
	for _, fact := range slices.Concat(after, before) {
		s := Setting{fact.Name, value(before, fact.Name), value(after, fact.Name)}
		if s.Old != s.New && !ignore(s.Name) && !slices.Contains(settings, s) {
			settings = append(settings, s)
		}
	}
	return settings
}
