package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/retrymesh/retrymesh/internal/compile"
	"github.com/retrymesh/retrymesh/internal/load"
)

func TestEveryRenderedConfigIsValid(t *testing.T) {
	t.Parallel()
	envoys := []string{envoyBinary, pinnedEnvoy(t, "1.38.3")}
	for _, path := range append(must(filepath.Glob("../policies/*")), "../translate/testdata/everything.hcl") {
		if info := must(os.Stat(path)); !info.IsDir() && filepath.Ext(path) != ".hcl" {
			continue
		}
		result := must(compile.Files(load.Options{Paths: []string{path}}))
		if result.Plan == nil {
			t.Fatalf("%s: %v", path, result.Findings)
		}
		for _, s := range result.Plan.Mesh.Services {
			if s.Proxy == nil {
				continue
			}
			config := filepath.Join(t.TempDir(), "envoy.yaml")
			if err := os.WriteFile(config, must(exec.Command(xdsBinary, "render", path, "--service", s.Name).Output()), 0o644); err != nil {
				t.Fatal(err)
			}
			// Every example on one Envoy, and the policy that has everything on both.
			for i, binary := range envoys {
				if i > 0 && filepath.Ext(path) != ".hcl" {
					break
				}
				if output, err := exec.Command(binary, "--mode", "validate", "--log-level", "error", "-c", config).CombinedOutput(); err != nil {
					t.Errorf("%s of %s, on %s: %s", s.Name, path, binary, tail(string(output)))
				}
			}
		}
	}
}
