package compile_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/retrymesh/retrymesh/envoy"
	"github.com/retrymesh/retrymesh/internal/compile"
	"github.com/retrymesh/retrymesh/internal/load"
	"github.com/retrymesh/retrymesh/internal/meshgen"
	"github.com/retrymesh/retrymesh/internal/report"
	"github.com/retrymesh/retrymesh/model"
	"github.com/retrymesh/retrymesh/translate"
)

// edits are made to a random file, or undone there. Some break the policy, and some move ownership.
var edits = [][2]string{
	{`"30s"`, `"31s"`}, {`:8080`, `:8081`}, {`/items/`, `/things/`}, {`burst   = 20`, `burst = var.burst`},
	{`default = 20`, `default = 30`}, {`timeout = "2s"`, `timeout = "3s"`}, {`"nearest"`, `"outermost"`},
	{`reserve   = "0ms"`, `reserve = "5ms"`}, {`endpoints =`, "provenance = true\nendpoints  ="},
	{`endpoints =`, "proxy { edge = true }\nendpoints  ="}, {`connect_attempts = 2`, `retry { attempts = 1 }`},
	{`route "read" { match`, `route "fetch" { match`}, {`service "`, `servce "`}, {`percent = 10`, `percent = `},
}

func describe(t *testing.T, result *compile.Result) string {
	var text strings.Builder
	err := report.FindingsJSON(&text, report.Judge(result.Input, result.Findings, false))
	if result.Plan != nil && err == nil {
		err = report.ExplainJSON(&text, report.Explanation{Plan: result.Plan})
	}
	if err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func configOf(caller *model.Caller) []byte {
	return translate.Pack(envoy.Static(envoy.Options{}, caller)).Value
}

func TestReloadEqualsAColdLoad(t *testing.T) {
	var valid, spared int
	for seed := range uint64(8) {
		dice, files := rand.New(rand.NewPCG(seed, 0)), meshgen.Layered(9)
		files["mesh.hcl"] += "variable \"burst\" { default = 20 }\nmesh {\nretry_owner = \"nearest\"\nmax_amplification = 20\n}\n"
		var (
			cache    load.Cache
			lastGood *model.Plan
			undo     func()
		)
		for step := range 40 {
			in := files.Input()
			warm, cold := compile.Again(&cache, in), compile.Input(in)
			if describe(t, warm) != describe(t, cold) {
				t.Fatalf("seed %d, step %d: the reload differs from a cold load", seed, step)
			}
			for i := 0; warm.Plan != nil && i < len(warm.Plan.Callers); i++ {
				served := warm.Plan.Callers[i]
				if lastGood != nil && translate.Unchanged(lastGood.Callers[i], served) {
					served = lastGood.Callers[i]
					spared++
				}
				if !bytes.Equal(configOf(served), configOf(cold.Plan.Callers[i])) {
					t.Fatalf("seed %d, step %d: %s would be served stale config", seed, step, served.Service.Name)
				}
			}
			if warm.Plan == nil {
				undo()
				continue
			}
			valid, lastGood = valid+1, warm.Plan
			file, edit := in.Policies[dice.IntN(len(in.Policies))], edits[dice.IntN(len(edits))]
			if dice.IntN(5) == 0 {
				file, edit = in.Policies[0], edits[4+dice.IntN(3)]
			}
			if strings.Contains(files[file.Name], edit[1]) {
				edit[0], edit[1] = edit[1], edit[0]
			}
			undo = func() { files[file.Name] = string(file.Text) }
			files[file.Name] = strings.Replace(files[file.Name], edit[0], edit[1], 1)
		}
	}
	if valid < 100 || spared < 500 {
		t.Errorf("only %d policies were valid, and %d translations spared", valid, spared)
	}
}

func TestReloadParsesAndTranslatesOnlyWhatChanged(t *testing.T) {
	var cache load.Cache
	files := meshgen.Layered(200)
	before := compile.Again(&cache, files.Input()).Plan
	name := meshgen.Name(150) + ".hcl"
	files[name] = strings.Replace(files[name], `"60s"`, `"61s"`, 1)
	var changed []int
	for i, caller := range compile.Again(&cache, files.Input()).Plan.Callers {
		if !translate.Unchanged(before.Callers[i], caller) {
			changed = append(changed, i)
		}
	}
	// The service, and those that call it.
	if got := fmt.Sprint(cache.Parsed, changed); got != "1 [23 119 143 149 150]" {
		t.Errorf("files parsed and services translated: %s", got)
	}
}

// The parser takes some 3,700 allocations for a service, so a reload that did any such work again would show.
func TestReloadAllocatesLittle(t *testing.T) {
	const services, mostForEach = 200, 110
	var cache load.Cache
	in := meshgen.Layered(services).Input()
	if n := testing.AllocsPerRun(3, func() { compile.Again(&cache, in) }); n > services*mostForEach {
		t.Errorf("%.0f allocations for each service, want at most %d", n/services, mostForEach)
	}
}

func TestRereadingSeesAnEditThatKeepsSizeAndTime(t *testing.T) {
	t.Parallel()
	var cache load.Cache
	path, modified := filepath.Join(t.TempDir(), "mesh.hcl"), time.Now().Add(-time.Hour)
	read := func() []byte {
		in, err := cache.Read(load.Options{Paths: []string{filepath.Dir(path)}})
		if err != nil {
			t.Fatal(err)
		}
		return in.Text(path)
	}
	for _, text := range []string{`service "a" {}`, `service "b" {}`} {
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil || os.Chtimes(path, modified, modified) != nil {
			t.Fatal("cannot write the file", err)
		}
		if got := read(); string(got) != text {
			t.Fatalf("read %q, want %q", got, text)
		}
		// Once it has been left alone for a while, it is no longer opened.
		for first, deadline := read(), time.Now().Add(time.Minute); &first[0] != &read()[0]; first = read() {
			if time.Sleep(100 * time.Millisecond); time.Now().After(deadline) {
				t.Fatal("the file is read afresh each time")
			}
		}
	}
}
