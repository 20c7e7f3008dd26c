package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/retrymesh/retrymesh/internal/compile/compiletest"
	"github.com/retrymesh/retrymesh/internal/lint"
	"github.com/retrymesh/retrymesh/internal/load"
)

var fenceSyntax = regexp.MustCompile("(?ms)^ *```([^\n]*)\n(.*?)^ *```$")

// fences returns the code blocks of a page that are marked as just that language, by their first line.
func fences(page, language string) map[int]string {
	found := map[int]string{}
	for _, match := range fenceSyntax.FindAllStringSubmatchIndex(page, -1) {
		if page[match[2]:match[3]] == language {
			found[1+strings.Count(page[:match[4]], "\n")] = page[match[4]:match[5]]
		}
	}
	return found
}

func readPage(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// Each hcl block is a whole policy, with no findings but those that its comments expect.
// One that is not, such as a drill, says so after the language: "hcl drill", "hcl fragment".
func TestPoliciesInTheDocs(t *testing.T) {
	t.Chdir("../..")
	pages, _ := filepath.Glob("docs/*.md")
	readme, _ := filepath.Glob("README.md")
	checked := 0
	for _, name := range append(pages, readme...) {
		for line, text := range fences(readPage(t, name), "hcl") {
			compiletest.Check(t, load.File{Name: name, Text: []byte(strings.Repeat("\n", line-1) + text)})
			checked++
		}
	}
	if checked == 0 {
		t.Error("found no examples")
	}
}

func TestEveryCodeHasASectionWithAnExample(t *testing.T) {
	labels := map[string]string{}
	for _, match := range regexp.MustCompile(`(?m)^\tcode\w+ += "(.+)"`).FindAllStringSubmatch(readPage(t, "../../internal/load/load.go"), -1) {
		labels[match[1]] = "*Error.*"
	}
	for _, rule := range lint.Rules() {
		label := strings.ToUpper(string(rule.Severity[:1])) + string(rule.Severity[1:])
		if rule.Waivable {
			label += "; can be waived"
		}
		labels[rule.Code] = "*" + label + ".*"
	}
	for _, section := range strings.Split(readPage(t, "../../docs/rules.md"), "\n### ")[1:] {
		code, text, _ := strings.Cut(section, "\n\n")
		if label, known := labels[code]; !known || !strings.HasPrefix(text, label) {
			t.Errorf("%s is no code, or its section does not start with %q", code, label)
		}
		delete(labels, code)
		shown := strings.Contains(fmt.Sprint(fences(text, "hcl")), ": "+code)
		for _, script := range fences(text, "sh") {
			shell := exec.Command("sh", "-c", script) // TestMain has put xds on the PATH
			shell.Dir = t.TempDir()
			output, _ := shell.CombinedOutput()
			shown = strings.Contains(string(output), "error["+code+"]")
		}
		if !shown {
			t.Errorf("no example gives %s", code)
		}
	}
	for code := range labels {
		t.Errorf("%s has no section", code)
	}
}

// Each console block of the page on reviewing is a command and its output, with "..." for lines that are left out.
func TestSessionsInTheDocs(t *testing.T) {
	t.Chdir("../..")
	for line, session := range fences(readPage(t, "docs/review.md"), "console") {
		command, shown, _ := strings.Cut(strings.TrimPrefix(session, "$ "), "\n")
		output, _ := exec.Command("sh", "-c", command).Output()
		for part := range strings.SplitSeq(shown, "...\n") {
			if !strings.Contains(string(output), part) {
				t.Errorf("docs/review.md:%d: the output is now:\n%s", line, output)
			}
		}
	}
}
