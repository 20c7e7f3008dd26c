package load_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/retrymesh/retrymesh/internal/compile"
	"github.com/retrymesh/retrymesh/internal/compile/compiletest"
	"github.com/retrymesh/retrymesh/internal/load"
	"github.com/retrymesh/retrymesh/model"
)

func TestFaults(t *testing.T) { compiletest.Fixtures(t, "testdata/*.txtar") }

func file(name, text string) load.File { return load.File{Name: name, Text: []byte(text)} }

func mesh(t *testing.T, in *load.Input) *model.Mesh {
	t.Helper()
	result := load.Load(in)
	if len(result.Findings) > 0 {
		t.Fatal(result.Findings)
	}
	return result.Mesh
}

func TestEachLayerOverridesTheOneBelow(t *testing.T) {
	layers := []model.Layer{model.BuiltIn, model.InDefaults, model.InCallers, model.InCallersRoute, model.InDependency, model.InDependencyRoute}
	for top, want := range []int{3, 2, 4, 5, 6, 7} {
		var written []any
		for i, attempts := range []string{"2", "4", "5", "6", "7"} {
			if i >= top {
				attempts = "null"
			}
			written = append(written, attempts)
		}
		result := compiletest.Check(t, file("mesh.hcl", fmt.Sprintf(`
			mesh { max_amplification = 10 }
			defaults {
			  retry_budget { burst = 7 }
			  retry { attempts = %s }
			}
			service "api" {
			  endpoints = ["api:80"]
			  route "get" { match = "GET /" }
			  callers {
			    retry { attempts = %s }
			    route "get" {
			      retry { attempts = %s }
			    }
			  }
			}
			service "web" {
			  dependency "api" {
			    retry_budget { percent = 20 }
			    retry { attempts = %s }
			    route "get" {
			      retry { attempts = %s }
			    }
			  }
			}`, written...)))
		call := result.Plan.Caller("web").Links[0].Hops[0].Call
		if got := call.Retry.Attempts; got.Value != want || got.Layer != layers[top] {
			t.Errorf("up to %s: got %d from %s, want %d", layers[top], got.Value, got.Layer, want)
		}
		if call.Budget.Burst.Value != 7 || call.Budget.Percent.Value != 20 {
			t.Errorf("a block replaced another, rather than merging with it: %+v", call.Budget)
		}
	}
}

func TestVariablesAndLocals(t *testing.T) {
	policies := []load.File{
		file("a.hcl", `
			variable "wait" { default = "1s" }
			variable "zones" {
			  type    = list(string)
			  default = ["a"]
			}`),
		file("b.hcl", `
			locals { endpoints = [for zone in var.zones : format("%s.%s:80", zone, local.domain)] }
			locals { domain = lower(join(".", distinct(["X", "X", "Y"]))) }
			service "api" {
			  endpoints = local.endpoints
			  deadline  = try(var.zones.nonsense, var.wait)
			}`),
	}
	files := []load.File{file("1.vars.hcl", "wait = \"2s\"\nzones = [\"b\"]"), file("2.json", `{"wait": "3s"}`)}
	for name, test := range map[string]struct {
		in        load.Input
		deadline  time.Duration
		endpoints string
	}{
		"defaults":        {load.Input{}, time.Second, "[a.x.y:80]"},
		"later file wins": {load.Input{VarFiles: files}, 3 * time.Second, "[b.x.y:80]"},
		"flag wins":       {load.Input{VarFiles: files, Vars: map[string]string{"wait": "4s", "zones": `["c", "d"]`}}, 4 * time.Second, "[c.x.y:80 d.x.y:80]"},
	} {
		test.in.Policies = policies
		api := mesh(t, &test.in).Service("api")
		if api.Deadline.Value != test.deadline || fmt.Sprint(api.Endpoints) != test.endpoints {
			t.Errorf("%s: got %s and %s", name, api.Deadline.Value, api.Endpoints)
		}
	}
}

func TestJSONMeansTheSame(t *testing.T) {
	native := file("mesh.hcl", `
		service "api" {
		  endpoints = ["a:80", "b:80"]
		  accept    = { amplification = "Two\nlines." }
		  route "get" { match = "GET /{id}" }
		  dependency "api" {
		    retry { on = [503, "reset"] }
		  }
		}`)
	json := file("mesh.hcl.json", `{
		"//": "A comment.",
		"variable": {"hosts": {"type": "list(string)", "default": ["a", "b"]}},
		"locals": {"port": 80},
		"service": {"api": {
		  "endpoints": "${formatlist(\"%s:%d\", var.hosts, local.port)}",
		  "accept": {"amplification": "Two\nlines."},
		  "deadline": null,
		  "route": {"get": {"match": "GET /{id}"}},
		  "dependency": {"api": {"retry": {"on": ["reset", "503"]}}}
		}}}`)
	want, got := mesh(t, &load.Input{Policies: []load.File{native}}), mesh(t, &load.Input{Policies: []load.File{json}})
	if diff := cmp.Diff(want, got, cmpopts.IgnoreTypes(model.Pos{})); diff != "" {
		t.Error(diff)
	}
}

func TestJSONFaultsHaveTheirLines(t *testing.T) {
	var got []string
	for _, d := range compile.Text("m.hcl.json", `{"service": {"web": {
		"deadlin": "1s",
		"reserve": 5,
		"hosts": ["${oops"],
		"dependency": {"api": {}}
	}}}`).Findings {
		got = append(got, fmt.Sprint(d.At.Line, " ", d.Code))
	}
	if diff := cmp.Diff([]string{"2 unknown-attribute", "3 invalid-value", "4 syntax", "5 unknown-service"}, got); diff != "" {
		t.Error(diff)
	}
}
