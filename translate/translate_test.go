package translate

import (
	"bytes"
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protopath"
	"google.golang.org/protobuf/reflect/protorange"
	"google.golang.org/protobuf/reflect/protoreflect"
	"sigs.k8s.io/yaml"

	"github.com/google/go-cmp/cmp"

	"github.com/retrymesh/retrymesh/internal/analysis"
	"github.com/retrymesh/retrymesh/internal/load"
	"github.com/retrymesh/retrymesh/internal/overlay"
	"github.com/retrymesh/retrymesh/model"
)

var update = flag.Bool("update", false, "rewrite the golden file")

func planOf(t *testing.T, policy string) *model.Plan {
	t.Helper()
	loaded := load.Load(&load.Input{Policies: []load.File{{Name: "policy.hcl", Text: []byte(policy)}}})
	if len(loaded.Findings) > 0 {
		t.Fatal(loaded.Findings)
	}
	return analysis.Analyze(loaded.Mesh)
}

func everythingPolicy(t *testing.T) string {
	t.Helper()
	text, err := os.ReadFile("testdata/everything.hcl")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func messages[T proto.Message](list []T) (all []proto.Message) {
	for _, message := range list {
		all = append(all, message)
	}
	return all
}

func (c *Config) all() []proto.Message {
	return slices.Concat(messages(c.Listeners), messages(c.Routes), messages(c.Clusters), messages(c.Endpoints))
}

func wire(list []proto.Message) (data []byte) {
	for _, message := range list {
		data = append(data, Pack(message).Value...)
	}
	return data
}

func TestEveryMessageIsValid(t *testing.T) {
	validate := func(path protopath.Values) error { // reaches inside each Any, as ValidateAll does not
		if message, ok := path.Index(-1).Value.Interface().(protoreflect.Message); ok {
			if v, ok := message.Interface().(interface{ ValidateAll() error }); ok {
				return v.ValidateAll()
			}
		}
		return nil
	}
	for _, caller := range planOf(t, everythingPolicy(t)).Callers {
		for _, generation := range []model.Generation{model.AnySupported, model.Since140, model.TooOld} {
			if caller.Service.Proxy == nil {
				continue
			}
			for _, message := range Proxy(overlay.ForEnvoy(caller, generation)).all() {
				if err := protorange.Range(message.ProtoReflect(), validate); err != nil {
					t.Errorf("%s: %v", caller.Service.Name, err)
				}
			}
		}
	}
}

func TestEqualPlansGiveEqualBytes(t *testing.T) {
	policy := everythingPolicy(t)
	first := wire(Proxy(planOf(t, policy).Caller("web")).all())
	for range 20 { // maps come in another order each time
		moved := "\n\n" + strings.Replace(policy, `"192.0.2.1:8080", "[2001:db8::1]:8080"`, `"[2001:db8::1]:8080", "192.0.2.1:8080"`, 1)
		if !bytes.Equal(first, wire(Proxy(planOf(t, moved).Caller("web")).all())) {
			t.Fatal("the same policy gave other bytes")
		}
	}
}

const small = `
service "web" {
  dependency "api" {
    calls   = ["quote"]
    timeout = "850ms"
    retry { per_try_timeout = "300ms" }
    circuit_breaker { max_requests = 4 }
  }
}
service "api" {
  endpoints = ["127.0.0.1:8080"]
  route "quote" { match = "GET /quotes/{id}" }
}`

// A changed listener drains its connections, and a changed cluster forgets which hosts it ejected.
func TestEditsChangeOnlyWhatTheyMust(t *testing.T) {
	before := Proxy(planOf(t, small).Caller("web"))
	for _, c := range []struct{ old, edited, changes string }{
		{`"850ms"`, `"2s"`, "routes"},
		{`per_try_timeout = "300ms"`, `attempts = 1`, "routes"},
		{`max_requests = 4`, `open_after = 4`, "routes clusters"},
		{`max_requests = 4`, `max_requests = 5`, "clusters"},
		{`8080`, `8081`, "endpoints"},
		{`/quotes/`, `/prices/`, "routes"},
		{`service "web" {`, "service \"web\" {\nproxy { edge = true }", "routes"},
		{`service "web" {`, "service \"web\" {\nproxy { mode = \"observe\" }", "routes clusters"},
		{`service "web" {`, "service \"db\" { endpoints = [\"127.0.0.1:1\"] }\nservice \"web\" {\ndependency \"db\" {}", "routes clusters endpoints"},
	} {
		after := Proxy(planOf(t, strings.Replace(small, c.old, c.edited, 1)).Caller("web"))
		var changes []string
		note := func(kind string, a, b []proto.Message) {
			if !bytes.Equal(wire(a), wire(b)) {
				changes = append(changes, kind)
			}
		}
		note("listeners", messages(before.Listeners), messages(after.Listeners))
		note("routes", messages(before.Routes), messages(after.Routes))
		note("clusters", messages(before.Clusters), messages(after.Clusters))
		note("endpoints", messages(before.Endpoints), messages(after.Endpoints))
		if got := strings.Join(changes, " "); got != c.changes {
			t.Errorf("writing %s changed %q, want %q", c.edited, got, c.changes)
		}
	}
}

func TestSuspensionChangesNoCluster(t *testing.T) {
	plan := planOf(t, "defaults { connect_attempts = 2 }"+small)
	before, after := Proxy(plan.Caller("web")), Proxy(overlay.Suspended(plan, []string{"api"}).Caller("web"))
	if !bytes.Equal(wire(messages(before.Clusters)), wire(messages(after.Clusters))) || bytes.Equal(wire(before.all()), wire(after.all())) {
		t.Error("suspension must change the routes, and not the clusters")
	}
}

func TestProvenanceChangesNothingOffItsPaths(t *testing.T) {
	before := wire(Proxy(planOf(t, small).Caller("web")).all())
	elsewhere := small + `
		service "cron" {
			dependency "jobs" {}
		}
		service "jobs" {
			provenance = true
			endpoints  = ["127.0.0.1:1"]
		}`
	plan := planOf(t, elsewhere)
	if !bytes.Equal(before, wire(Proxy(plan.Caller("web")).all())) || bytes.Contains(before, []byte(retriesHeader)) {
		t.Error("a proxy with no part in provenance is sent some of it")
	}
	if !bytes.Contains(wire(Proxy(plan.Caller("cron")).all()), []byte(retriesHeader)) {
		t.Error("the proxy that calls the service is not")
	}
}

func TestObservingProxyIsNoOpenProxy(t *testing.T) {
	for listen, want := range map[string]int{"127.0.0.1:1": 1, "[::1]:1": 1, "0.0.0.0:1": 0, "192.0.2.1:1": 0} {
		config := Proxy(planOf(t, "service \"web\" {\nproxy {\nmode = \"observe\"\nlisten = \""+listen+"\"\n}\n}").Caller("web"))
		if len(config.Clusters) != want || len(config.Routes[0].VirtualHosts) != want {
			t.Errorf("on %s it forwards undeclared hosts: %t", listen, len(config.Clusters) > 0)
		}
	}
}

func TestPercentIsNotRoundedAway(t *testing.T) {
	if config := wire(Proxy(planOf(t, everythingPolicy(t)).Caller("web")).all()); !bytes.Contains(config, []byte(" earn=29 ")) {
		t.Error("percent = 0.29 does not earn 29 hundredths of a percent")
	}
}

// The golden file is for reading in a review. What the config does is shown in e2e.
func TestGolden(t *testing.T) {
	config := Proxy(planOf(t, small).Caller("web"))
	var got []byte
	for _, message := range slices.Concat(messages(config.Routes), messages(config.Clusters), messages(config.Endpoints)) {
		text, err := protojson.MarshalOptions{UseProtoNames: true}.Marshal(message)
		if err == nil {
			text, err = yaml.JSONToYAML(text)
		}
		if err != nil {
			t.Fatal(err)
		}
		got = append(append(got, "---\n"...), text...)
	}
	const golden = "testdata/owner.yaml"
	if *update {
		if err := os.WriteFile(golden, got, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(golden)
	if diff := cmp.Diff(string(want), string(got)); diff != "" || err != nil {
		t.Errorf("run with -update if this is meant (%v):\n%s", err, diff)
	}
}
