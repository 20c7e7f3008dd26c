package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/retrymesh/retrymesh/internal/compile"
	"github.com/retrymesh/retrymesh/internal/meshgen"
)

func readDeployed(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("../../deploy", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// No test starts the deployment files, so these at least keep them in step with the commands.
func TestDeploymentFilesUseFlagsThatExist(t *testing.T) {
	for _, c := range []struct{ file, command, flags string }{
		{"compose/compose.yaml", "serve", `\[serve, .*`},
		{"compose/compose.yaml", "bootstrap", `xds bootstrap .*`},
		{"kubernetes/control-plane.yaml", "serve", `(?s)- serve\n.*?ports:`},
		{"kubernetes/shop.yaml", "bootstrap", `xds bootstrap [^>]*`},
		{"systemd/retrymesh.service", "serve", `xds serve .*`},
		{"systemd/retrymesh-proxy@.service", "bootstrap", `xds bootstrap .*`},
	} {
		command, _, err := rootCommand().Find([]string{c.command})
		flags := regexp.MustCompile(`--[a-z-]+`).FindAllString(regexp.MustCompile(c.flags).FindString(readDeployed(t, c.file)), -1)
		if err != nil || len(flags) == 0 {
			t.Fatalf("%s does not run xds %s: %v", c.file, c.command, err)
		}
		for _, flag := range flags {
			if command.Flags().Lookup(flag[2:]) == nil {
				t.Errorf("%s: xds %s has no %s", c.file, c.command, flag)
			}
		}
	}
}

func TestDeployedPoliciesHaveNoFindings(t *testing.T) {
	inConfigMap := meshgen.Files{}
	for document := range strings.SplitSeq(readDeployed(t, "kubernetes/control-plane.yaml"), "\n---\n") {
		var object struct {
			Metadata struct{ Name string }
			Data     meshgen.Files
		}
		if err := yaml.Unmarshal([]byte(document), &object); err != nil {
			t.Fatal(err)
		}
		if object.Metadata.Name == "policy" {
			inConfigMap = object.Data
		}
	}
	for _, files := range []meshgen.Files{inConfigMap, {"mesh.hcl": readDeployed(t, "compose/policy/mesh.hcl")}} {
		if result := compile.Input(files.Input()); len(files) == 0 || len(result.Findings) > 0 {
			t.Errorf("%v in %v", result.Findings, files)
		}
	}
}
