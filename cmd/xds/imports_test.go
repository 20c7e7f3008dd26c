package main

import (
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/retrymesh/retrymesh/"

// layers returns the packages in the table of docs/architecture.md, top first. Each stands for those under it too.
func layers(t *testing.T) (packages []string) {
	for _, row := range regexp.MustCompile("(?m)^\\| (`.*?`) \\|").FindAllStringSubmatch(readDoc(t, "docs/architecture.md"), -1) {
		packages = append(packages, strings.Split(strings.ReplaceAll(row[1], "`", ""), ", ")...)
	}
	return packages
}

// listPackages returns a field of "go list", such as Imports, for each of our packages that has code besides tests.
func listPackages(t *testing.T, field string) map[string][]string {
	format := "{{if .Imports}}{{.ImportPath}} {{join ." + field + ` " "}}{{end}}`
	output, err := exec.Command("go", "list", "-tags", "browser", "-f", format, module+"...").Output()
	if err != nil {
		t.Fatal(err)
	}
	packages := map[string][]string{}
	for line := range strings.Lines(string(output)) {
		words := strings.Fields(line)
		packages[strings.TrimPrefix(words[0], module)] = words[1:]
	}
	return packages
}

func within(path string, roots ...string) bool {
	return slices.ContainsFunc(roots, func(root string) bool { return strings.HasPrefix(path+"/", root+"/") })
}

func TestImportsRunOneWay(t *testing.T) {
	layers := layers(t)
	depth := func(path string) int {
		return slices.IndexFunc(layers, func(root string) bool { return within(path, root) })
	}
	for path, imports := range listPackages(t, "Imports") {
		if depth(path) < 0 {
			t.Errorf("%s is not in docs/architecture.md", path)
		}
		for _, imported := range imports {
			if ours, ok := strings.CutPrefix(imported, module); ok && depth(ours) < depth(path) {
				t.Errorf("%s imports %s, which is above it", path, ours)
			}
			if within(imported, "github.com/envoyproxy") && depth(path) > depth("translate") {
				t.Errorf("%s is below translate, and imports %s", path, imported)
			}
			if within(imported, "github.com/hashicorp/hcl", "github.com/zclconf") && !within(path, "internal/load", "internal/format", "internal/drill/scenario") {
				t.Errorf("%s reads no file of HCL, and imports %s", path, imported)
			}
		}
	}
}

func TestModelAndMiddlewareStayLight(t *testing.T) {
	dependencies := listPackages(t, "Deps")
	if len(dependencies["model"]) == 0 || len(dependencies["middleware"]) == 0 {
		t.Fatal("the packages were not listed")
	}
	for _, path := range dependencies["model"] {
		if host, _, _ := strings.Cut(path, "/"); strings.Contains(host, ".") {
			t.Errorf("model needs %s, which is not in the standard library", path)
		}
	}
	for _, path := range dependencies["middleware"] {
		if strings.HasPrefix(path, module) || within(path, "github.com/envoyproxy", "k8s.io", "sigs.k8s.io") {
			t.Errorf("a service that imports middleware would compile %s", path)
		}
	}
}
