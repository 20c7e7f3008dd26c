package envoy

import (
	"flag"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/retrymesh/retrymesh/model"
)

var update = flag.Bool("update", false, "rewrite bootstrap.yaml")

func TestSampleBootstrapIsCurrent(t *testing.T) {
	bootstrap := Bootstrap(Options{
		Service: "web", NodeID: "web-1",
		Admin: model.Address{Host: "127.0.0.1", Port: 9901}, XDS: model.Address{Host: "127.0.0.1", Port: 18000},
	})
	if err := bootstrap.ValidateAll(); err != nil {
		t.Fatal(err)
	}
	text, err := YAML(bootstrap)
	if err != nil {
		t.Fatal(err)
	}
	want := "# Written by: xds bootstrap --service web --node-id web-1\n" + string(text)
	if *update {
		if err := os.WriteFile("bootstrap.yaml", []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	got, err := os.ReadFile("bootstrap.yaml")
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, string(got)); diff != "" {
		t.Errorf("run go test ./envoy -update (-want +got):\n%s", diff)
	}
}
