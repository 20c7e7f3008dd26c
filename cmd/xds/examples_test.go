package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/retrymesh/retrymesh/internal/compile"
	"github.com/retrymesh/retrymesh/internal/compile/compiletest"
	"github.com/retrymesh/retrymesh/internal/drill"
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

// Each hcl block is a whole policy, with no findings but those that its comments expect.
// A scenario is marked "hcl drill".
func TestPoliciesInTheDocs(t *testing.T) {
	checked := 0
	for _, name := range manual(t) {
		for line, text := range fences(readDoc(t, name), "hcl") {
			compiletest.Check(t, load.File{Name: name, Text: []byte(strings.Repeat("\n", line-1) + text)})
			checked++
		}
	}
	if checked == 0 {
		t.Error("found no examples")
	}
}

func TestScenariosInTheDocs(t *testing.T) {
	policy, err := compile.Files(load.Options{Paths: []string{filepath.Join(repository, "policies", "slow-provider")}})
	scenarios := fences(readDoc(t, "docs/drills.md"), "hcl drill")
	if err != nil || policy.Plan == nil || len(scenarios) == 0 {
		t.Fatal("no policy or no scenario", err)
	}
	for line, text := range scenarios {
		if _, findings := drill.LoadScenario(load.File{Name: "example.drill.hcl", Text: []byte(text)}, policy.Plan, 1); len(findings) > 0 {
			t.Errorf("docs/drills.md:%d: %v", line, findings)
		}
	}
}

func TestEveryCodeHasASectionWithAnExample(t *testing.T) {
	labels := map[string]string{}
	for _, match := range regexp.MustCompile(`(?m)^\tcode\w+ += "(.+)"`).FindAllStringSubmatch(readDoc(t, "internal/load/load.go"), -1) {
		labels[match[1]] = "*Error.*"
	}
	for _, rule := range lint.Rules() {
		label := strings.ToUpper(string(rule.Severity[:1])) + string(rule.Severity[1:])
		if rule.Waivable {
			label += "; can be waived"
		}
		labels[rule.Code] = "*" + label + ".*"
	}
	for _, section := range strings.Split(readDoc(t, "docs/rules.md"), "\n### ")[1:] {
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
func TestConsoleOutputInTheDocs(t *testing.T) {
	for line, block := range fences(readDoc(t, "docs/review.md"), "console") {
		command, shown, _ := strings.Cut(strings.TrimPrefix(block, "$ "), "\n")
		shell := exec.Command("sh", "-c", command)
		shell.Dir = repository
		output, _ := shell.Output()
		for part := range strings.SplitSeq(shown, "...\n") {
			if !strings.Contains(string(output), part) {
				t.Errorf("docs/review.md:%d: the output is now:\n%s", line, output)
			}
		}
	}
}
