package format_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/retrymesh/retrymesh/internal/format"
	"github.com/retrymesh/retrymesh/internal/load"
)

func TestLineEndsAndMarkAreKept(t *testing.T) {
	for text, want := range map[string]string{
		"\ufeffa=1 # é\r\nbb=2\r\n":          "\ufeffa  = 1 # é\r\nbb = 2\r\n",
		"\ufeffa  = 1 # é\r\nbb = 2\r\n":     "",
		"a=<<EOT\r\n   as  it is\r\nEOT\r\n": "a = <<EOT\r\n   as  it is\r\nEOT\r\n",
		"a = 1":                              "",
	} {
		path := filepath.Join(t.TempDir(), "a.hcl")
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		in, err := load.Read(load.Options{Paths: []string{path}})
		if err != nil {
			t.Fatal(err)
		}
		if got, faults := format.File(in.Policies[0]); string(got) != want || len(faults) > 0 {
			t.Errorf("%q: got %q and %v, want %q", text, got, faults, want)
		}
	}
}
