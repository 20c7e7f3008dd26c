package overlay_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/retrymesh/retrymesh/internal/compile"
	"github.com/retrymesh/retrymesh/internal/overlay"
	"github.com/retrymesh/retrymesh/model"
)

func addressesOf(plan *model.Plan) string {
	var b strings.Builder
	for _, caller := range plan.Callers {
		if proxy := caller.Service.Proxy; proxy != nil {
			fmt.Fprintln(&b, caller.Service.Name, "listens on", proxy.Listen)
			if in := proxy.Inbound; in != nil {
				fmt.Fprintln(&b, " inbound", in.Listen, "to", in.ForwardTo, "admits", in.MaxRequests.Or(0), "tls", in.TLS != nil)
			}
		}
		for _, link := range caller.Links {
			callee := link.Hops[0].Callee
			fmt.Fprintln(&b, " calls", callee.Name, link.Callee.Endpoints, "through", link.Dependency.Listen, "tls", callee.TLS != nil, "discovery", callee.Discovery != nil)
		}
	}
	return b.String()
}

func TestReaddressedKeepsNoAddressOfThePolicys(t *testing.T) {
	result := compile.Text("policy.hcl", `
		service "web" {
			proxy {
				inbound {
					listen       = "0.0.0.0:8080"
					forward_to   = "127.0.0.1:9000"
					max_requests = 7
					tls {
						cert_file = "web.crt"
						key_file  = "web.key"
					}
				}
			}
			dependency "bank" { listen = "127.0.0.1:9191" }
			dependency "found" {}
			dependency "unplaced" {}
		}
		service "bank" {
			proxied   = false
			endpoints = ["bank.example:443"]
			tls {}
		}
		service "found" {
			discovery "file" { path = "found.endpoints" }
		}
		service "unplaced" { endpoints = ["192.0.2.1:80"] }`)
	if result.Plan == nil {
		t.Fatal(result.Findings)
	}
	at := func(port uint16) model.Address { return model.Address{Host: "127.0.0.1", Port: port} }
	placed := map[string]overlay.Placement{
		"web":   {App: at(1), Listen: at(2), Inbound: at(3), Dependencies: map[string]model.Address{"bank": at(4)}},
		"bank":  {Endpoints: []model.Address{at(5), at(6)}},
		"found": {Endpoints: []model.Address{at(7)}, Listen: at(8)},
	}
	before := addressesOf(result.Plan)
	want := `found listens on 127.0.0.1:8
web listens on 127.0.0.1:2
 inbound 127.0.0.1:3 to 127.0.0.1:1 admits 7 tls false
 calls bank [127.0.0.1:5 127.0.0.1:6] through 127.0.0.1:4 tls false discovery false
 calls found [127.0.0.1:7] through <nil> tls false discovery false
`
	if got := addressesOf(overlay.Readdressed(result.Plan, placed)); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	if got := addressesOf(overlay.Readdressed(overlay.Unguarded(result.Plan), placed)); got != strings.Replace(want, "admits 7", "admits 0", 1) {
		t.Errorf("unguarded, got\n%s", got)
	}
	if after := addressesOf(result.Plan); after != before {
		t.Errorf("the plan that was given changed to\n%s", after)
	}
}
