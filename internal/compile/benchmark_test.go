package compile_test

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/retrymesh/retrymesh/internal/compile"
	"github.com/retrymesh/retrymesh/internal/load"
	"github.com/retrymesh/retrymesh/internal/meshgen"
	"github.com/retrymesh/retrymesh/internal/report"
)

const services = 1000

func edited(files meshgen.Files, old, replacement string) meshgen.Files {
	for name, text := range files {
		files[name] = strings.ReplaceAll(text, old, replacement)
	}
	return files
}

// BenchmarkValidate does all that xds validate does, from reading the files to writing the findings.
func BenchmarkValidate(b *testing.B) {
	for _, mesh := range []struct {
		name     string
		files    meshgen.Files
		findings int
	}{
		{"cyclic", meshgen.Cyclic(services), 1},
		{"layered", meshgen.Layered(services), 0},
		{"hub", meshgen.Hub(services), 0},
		{"5000-warnings", edited(meshgen.Cyclic(services), "percent = 10", "percent = 0.1"), 5001},
		{"5000-misspelt-attributes", edited(meshgen.Cyclic(services), "burst ", "brust "), 5000},
		{"5000-unknown-services", edited(meshgen.Cyclic(services), `dependency "svc`, `dependency "scv`), 5000},
		{"ladder-of-40", meshgen.Ladder(40), 0},
	} {
		b.Run(mesh.name, func(b *testing.B) {
			folder := b.TempDir()
			if err := mesh.files.Write(folder); err != nil {
				b.Fatal(err)
			}
			for b.Loop() {
				result, err := compile.Files(load.Options{Paths: []string{folder}})
				if err == nil {
					err = report.FindingsText(io.Discard, report.Judge(result.Input, result.Findings, false))
				}
				if err != nil {
					b.Fatal(err)
				}
				if len(result.Findings) != mesh.findings {
					b.Fatalf("%d findings, want %d", len(result.Findings), mesh.findings)
				}
			}
		})
	}
}

// BenchmarkReload reads and compiles after an edit to one file, with the whole graph's checks.
func BenchmarkReload(b *testing.B) {
	b.Run("cyclic", func(b *testing.B) { benchmarkReload(b, meshgen.Cyclic(services)) })
	b.Run("layered", func(b *testing.B) { benchmarkReload(b, meshgen.Layered(services)) })
}

func benchmarkReload(b *testing.B, files meshgen.Files) {
	folder := b.TempDir()
	if err := files.Write(folder); err != nil {
		b.Fatal(err)
	}
	time.Sleep(2 * time.Second) // the cache does not trust a file that has only just been written
	var cache load.Cache
	name, edits := meshgen.Name(services/2)+".hcl", 0
	reload := func() {
		edits++
		err := meshgen.Files{name: strings.Replace(files[name], `"30s"`, fmt.Sprintf(`"%dms"`, 30000+edits), 1)}.Write(folder)
		in, readErr := cache.Read(load.Options{Paths: []string{folder}})
		if err != nil || readErr != nil || compile.Again(&cache, in).Plan == nil {
			b.Fatal("the policy did not load", err, readErr)
		}
	}
	reload()
	for b.Loop() {
		reload()
	}
}

// BenchmarkLoad parses and decodes, with no analysis.
func BenchmarkLoad(b *testing.B) {
	in := meshgen.Cyclic(services).Input()
	for b.Loop() {
		if findings := load.Load(in).Findings; len(findings) > 0 {
			b.Fatal(findings[0])
		}
	}
}
