package load

import (
	"os"
	"strings"
	"testing"
)

func TestTheReferenceNamesEverything(t *testing.T) {
	text, err := os.ReadFile("../../docs/policy.md")
	if err != nil {
		t.Fatal(err)
	}
	need := func(within, name string) {
		if !strings.Contains(string(text), "`"+name+"`") {
			t.Errorf("docs/policy.md does not name %s, of %s", name, within)
		}
	}
	var walk func(*schema)
	walk = func(s *schema) {
		for _, name := range s.names() {
			need(s.name, name)
		}
		for _, child := range s.blocks {
			if child != discoverySchema { // docs/discovery.md has it
				walk(child)
			}
		}
	}
	walk(fileSchema)
	for name := range functions {
		need("the functions", name)
	}
}
