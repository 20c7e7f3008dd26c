package load

import "slices"

// schema is what one kind of block may hold.
type schema struct {
	name       string
	label      string // what its one label is, or "" if it has none
	repeats    bool
	attributes []string
	blocks     []*schema
	misplaced  map[string]string // names that belong elsewhere, with advice
}

func (s *schema) block(name string) *schema {
	for _, child := range s.blocks {
		if child.name == name {
			return child
		}
	}
	return nil
}

func (s *schema) names() []string {
	names := slices.Clone(s.attributes)
	for _, child := range s.blocks {
		names = append(names, child.name)
	}
	return names
}

func (s *schema) header() string {
	if s.label == "" {
		return s.name
	}
	return s.name + ` "` + s.label + `"`
}
