package load_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/retrymesh/retrymesh/internal/compile"
	"github.com/retrymesh/retrymesh/internal/load"
)

// inFolder compiles paths in a new folder with these files. Text that starts "-> " makes a link.
func inFolder(t *testing.T, files map[string]string, paths ...string) *compile.Result {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, text := range files {
		err := os.MkdirAll(filepath.Dir(name), 0o755)
		if target, isLink := strings.CutPrefix(text, "-> "); err == nil && isLink {
			err = os.Symlink(target, name)
		} else if err == nil {
			err = os.WriteFile(name, []byte(text), 0o644)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	result, err := compile.Files(load.Options{Paths: paths})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

const clean = `# Zahlungsdienst für Köln, 支付
service "api" {
  accept = {
    amplification = <<-EOT
      Two
      lines.
    EOT
  }
}
`

func TestSameAsACleanFile(t *testing.T) {
	const name = "équipe/支付.hcl"
	want := inFolder(t, map[string]string{name: clean}, ".")
	for variant, files := range map[string]map[string]string{
		"CRLF":             {name: strings.ReplaceAll(clean, "\n", "\r\n")},
		"BOM":              {name: "\ufeff" + clean},
		"no final newline": {name: strings.TrimSpace(clean)},
		"links":            {name: clean, "a.hcl": "-> " + name, "again": "-> équipe", "équipe/loop": "-> ..", "gone": "-> nowhere"},
		"skipped":          {name: clean, ".a.hcl": "!", ".git/a.hcl": "!", "a.drill.hcl": "!", "a.vars.hcl": "!", "a.json": "!"},
	} {
		got := inFolder(t, files, name, ".", "./équipe/", name)
		if diff := cmp.Diff(want.Plan.Mesh, got.Plan.Mesh) + cmp.Diff(want.Findings, got.Findings); diff != "" {
			t.Errorf("%s: %s", variant, diff)
		}
	}
}

func TestMountedConfigMap(t *testing.T) {
	got := inFolder(t, map[string]string{"..2026_01/a.hcl": clean, "..data": "-> ..2026_01", "a.hcl": "-> ..data/a.hcl"}, ".")
	if files := got.Input.Policies; len(files) != 1 || files[0].Name != "a.hcl" || got.Plan == nil {
		t.Errorf("got %v", got.Findings)
	}
}

func TestFilesThatCannotBeRead(t *testing.T) {
	wide := strings.Join(strings.Split("mesh {}\n", ""), "\x00") + "\x00"
	for _, test := range []struct{ text, want string }{
		{"\xff\xfe" + wide, "a.hcl:1: error[encoding]: the file is UTF-16"},
		{wide, "a.hcl:1: error[encoding]: the file is UTF-16"},
		{"\n# K\xf6ln\n", "a.hcl:2: error[encoding]: the byte 0xF6"},
		{"# note\rmesh {}\r", "a.hcl:1: error[encoding]: a line ends in CR alone"},
		{"mesh {}\n\x00\x00", "a.hcl:2: error[encoding]: the file holds a zero byte"},
		{strings.Repeat("\n", 8<<20+1), "a.hcl: error[too-large]: cannot read it: it is larger than 8 MiB"},
		{" \n", ".: error[no-policy]: every policy file is empty"},
		{"-> a.hcl", "a.hcl: error[unreadable]: cannot read it: too many levels"},
		{"-> gone.hcl", "a.hcl: error[unreadable]: cannot read it: no such file"},
		{"-> " + os.DevNull, "a.hcl: error[unreadable]: cannot read it: not a regular file"},
	} {
		if got := inFolder(t, map[string]string{"a.hcl": test.text}, ".").Findings; len(got) != 1 || !strings.HasPrefix(got[0].String(), test.want) {
			t.Errorf("got %v, want %s", got, test.want)
		}
	}
}

func TestPathOrderDoesNotMatter(t *testing.T) {
	files := map[string]string{"a.hcl": `service "x" {}`, "b/b.hcl": `service "x" {}`, "c.hcl": "-> a.hcl"}
	paths := []string{"a.hcl", "b", "c.hcl"}
	want := inFolder(t, files, paths...).Findings
	slices.Reverse(paths)
	if diff := cmp.Diff(want, inFolder(t, files, paths...).Findings); diff != "" || len(want) != 1 {
		t.Error(want, diff)
	}
}
