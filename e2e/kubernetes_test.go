//go:build kubernetes

package e2e

import (
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	endpointv3 "github.com/envoyproxy/go-control-plane/envoy/config/endpoint/v3"
	discoveryv3 "github.com/envoyproxy/go-control-plane/envoy/service/discovery/v3"
	"github.com/envoyproxy/go-control-plane/pkg/resource/v3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
)

// Kubernetes refuses loopback addresses in a slice. These are from the ranges for documentation,
// and the test reads what is served instead of running an Envoy, so that nothing connects to them.
func TestKubernetesDiscoveryWithTheShippedManifests(t *testing.T) {
	m := newMesh(t)
	k := m.apiServer()
	token := k.deploy()
	const slicesPath = "/apis/discovery.k8s.io/v1/namespaces/shop/endpointslices/"
	for _, path := range []string{"/api/v1/namespaces/shop/pods", "/api/v1/namespaces/retrymesh/secrets", "/apis/discovery.k8s.io/v1/endpointslices"} {
		wantEqual(t, "the control plane's asking for "+path, k.request(token, "GET", path, "").status, http.StatusForbidden)
	}
	put := func(name, service, family string, port int, endpoints string) {
		t.Helper()
		k.apply(fmt.Sprintf(`{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, addressType: %s,
  metadata: {name: %s, namespace: shop, labels: {kubernetes.io/service-name: %s}},
  ports: [{name: admin, port: 9000}, {name: http, port: %d}], endpoints: [%s]}`, family, name, service, port, endpoints))
	}
	put("a", "shipping", "IPv4", 8080, `{addresses: [198.51.100.1]}, {addresses: [198.51.100.2], conditions: {ready: false}}`)
	put("b", "shipping", "IPv4", 8081, `{addresses: [198.51.100.3], conditions: {ready: true}}`)
	put("c", "shipping", "IPv6", 8080, `{addresses: ["2001:db8::4"]}`)
	put("d", "checkout", "IPv4", 8080, `{addresses: [198.51.100.9]}`)

	policy := `service "checkout" {
		dependency "shipping" {}
	}
	service "shipping" {
		discovery "kubernetes" { port = "http" }
	}
	service "vault" {
		discovery "kubernetes" { namespace = "default" }
	}`
	m.write(policy)
	m.server = m.startServer(m.dir, "--listen", "@xds", "--http", "@http", "--kubeconfig", k.kubeconfig(token, "shop"))
	next := m.followEndpoints("checkout", "shipping")
	wantEqual(t, "the first endpoints", next(), "198.51.100.1:8080 198.51.100.3:8081 [2001:db8::4]:8080")
	awaitLog(t, &m.server.log, "forbidden") // vault's namespace has no RoleBinding, which holds up nobody else

	k.do("DELETE", slicesPath+"c", "")
	wantEqual(t, "without a slice", next(), "198.51.100.1:8080 198.51.100.3:8081")
	const terminating = `conditions: {ready: false, serving: true, terminating: true}`
	put("b", "shipping", "IPv4", 8081, `{addresses: [198.51.100.3], `+terminating+`}`)
	wantEqual(t, "with one terminating", next(), "198.51.100.1:8080")
	put("a", "checkout", "IPv4", 8080, `{addresses: [198.51.100.1]}`)
	wantEqual(t, "with only the terminating one", next(), "198.51.100.3:8081")

	k.kill()
	m.wantSeries(series{`discovery_failing{callee="shipping"}`: 1, `discovery_endpoints{callee="shipping"}`: 1})
	wantEqual(t, "for a new proxy during an outage", m.followEndpoints("checkout", "shipping")(), "198.51.100.3:8081")
	k.boot()
	put("b", "shipping", "IPv4", 8081, `{addresses: [198.51.100.5]}`)
	wantEqual(t, "the first thing sent since the outage", next(), "198.51.100.5:8081")
	m.wantSeries(series{`discovery_failing{callee="shipping"}`: 0})

	m.write(strings.Replace(policy, `"http"`, `"htp"`, 1))
	awaitLog(t, &m.server.log, "has no TCP port")
	m.write(strings.Replace(policy, `"http"`, "9000", 1))
	wantEqual(t, "the first thing sent since a misspelt port", next(), "198.51.100.5:9000")
	k.do("DELETE", slicesPath+"b", "")
	wantEqual(t, "with no slices", next(), "")
}

// followEndpoints subscribes as a proxy would. Each call of next returns the hosts in one more response.
func (m *mesh) followEndpoints(caller, callee string) (next func() string) {
	connection := must(grpc.NewClient(m.address("xds").String(), grpc.WithTransportCredentials(insecure.NewCredentials())))
	m.t.Cleanup(func() { _ = connection.Close() })
	giveUp := func() *time.Timer { return time.AfterFunc(patience, func() { _ = connection.Close() }) }
	defer giveUp().Stop()
	stream := must(discoveryv3.NewAggregatedDiscoveryServiceClient(connection).StreamAggregatedResources(m.t.Context(), grpc.WaitForReady(true)))
	request := &discoveryv3.DiscoveryRequest{Node: &corev3.Node{Id: "test", Cluster: caller}, TypeUrl: resource.EndpointType, ResourceNames: []string{callee}}
	return func() string {
		m.t.Helper()
		defer giveUp().Stop()
		_ = stream.Send(request) // Recv gives the reason
		response, err := stream.Recv()
		if err != nil {
			m.t.Fatalf("no endpoints came: %v", err)
		}
		request.VersionInfo, request.ResponseNonce = response.VersionInfo, response.Nonce
		var hosts []string
		for _, host := range must(response.Resources[0].UnmarshalNew()).(*endpointv3.ClusterLoadAssignment).Endpoints[0].LbEndpoints {
			address := host.GetEndpoint().GetAddress().GetSocketAddress()
			hosts = append(hosts, net.JoinHostPort(address.Address, fmt.Sprint(address.GetPortValue())))
		}
		slices.Sort(hosts)
		return strings.Join(hosts, " ")
	}
}
