package discovery

import (
	"fmt"
	"net/netip"
	"slices"
	"testing"

	"sigs.k8s.io/yaml"
)

func TestHostsInSlices(t *testing.T) {
	const http = "ports: [{name: http, port: 80}], "
	for name, c := range map[string]struct{ port, slices, want string }{
		"no pods": {"http", `[{endpoints: []}]`, "[]"},
		"a name that two versions number differently": {"http", `[
			{ports: [{name: admin, port: 9}, {name: http, port: 80}], endpoints: [{addresses: [192.0.2.1, 192.0.2.9]}]},
			{ports: [{name: http, port: 81}], endpoints: [{addresses: [192.0.2.2]}]},
			{ports: [{name: admin, port: 9}], endpoints: [{addresses: [192.0.2.3]}]}]`, "[192.0.2.1:80 192.0.2.2:81]"},
		"a number":          {"9", `[{ports: [{name: a, port: 8}, {name: b, port: 9}], endpoints: [{addresses: [192.0.2.1]}]}]`, "[192.0.2.1:9]"},
		"the only TCP port": {"", `[{ports: [{port: 53, protocol: UDP}, {port: 80}], endpoints: [{addresses: [192.0.2.1]}]}]`, "[192.0.2.1:80]"},
		"several ports": {"", `[{ports: [{name: a, port: 8}, {name: b, port: 9}], endpoints: [{addresses: [192.0.2.1]}]}]`,
			"the Service has no single TCP port, so name one with port; its pods have a 8/TCP, b 9/TCP"},
		"a misspelt port": {"htp", `[{` + http + `endpoints: [{addresses: [192.0.2.1]}]}]`, `the Service has no TCP port "htp"; its pods have http 80/TCP`},
		"names": {"http", `[{addressType: FQDN, ` + http + `endpoints: [{addresses: [a.example]}]}]`,
			"the Service's endpoints are DNS names; list those in the policy's endpoints"},
		"only the ready": {"http", `[{` + http + `endpoints: [
			{addresses: [192.0.2.1], conditions: {ready: true}},
			{addresses: [192.0.2.2], conditions: {ready: false}},
			{addresses: [192.0.2.3], conditions: {ready: false, serving: true, terminating: true}}]}]`, "[192.0.2.1:80]"},
		"the terminating as a last resort": {"http", `[{` + http + `endpoints: [
			{addresses: [192.0.2.1], conditions: {ready: false, serving: false, terminating: true}},
			{addresses: [192.0.2.2], conditions: {ready: false}},
			{addresses: [192.0.2.3], conditions: {ready: false, serving: true, terminating: true}}]}]`, "[192.0.2.3:80]"},
		"dual stack": {"http", `[
			{` + http + `endpoints: [{addresses: ["2001:db8::1"], targetRef: {name: a}}, {addresses: ["2001:db8::2"], targetRef: {name: b}}]},
			{` + http + `endpoints: [{addresses: [192.0.2.1], targetRef: {name: a}}]}]`, "[192.0.2.1:80 [2001:db8::2]:80]"},
	} {
		t.Run(name, func(t *testing.T) {
			var all []*endpointSlice
			check(t, yaml.Unmarshal([]byte(c.slices), &all))
			hosts, err := hostsIn(all, c.port)
			slices.SortFunc(hosts, netip.AddrPort.Compare)
			got := fmt.Sprint(hosts)
			if err != nil {
				got = err.Error()
			}
			if got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}
