package ads

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	clusterv3 "github.com/envoyproxy/go-control-plane/envoy/config/cluster/v3"
	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	endpointv3 "github.com/envoyproxy/go-control-plane/envoy/config/endpoint/v3"
	listenerv3 "github.com/envoyproxy/go-control-plane/envoy/config/listener/v3"
	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	discoveryv3 "github.com/envoyproxy/go-control-plane/envoy/service/discovery/v3"
	"go.uber.org/goleak"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/test/bufconn"

	"github.com/retrymesh/retrymesh/internal/compile"
	"github.com/retrymesh/retrymesh/model"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// bench is a server behind real gRPC, on a fake clock.
type bench struct {
	*Server
	t        *testing.T
	listener *bufconn.Listener
}

func onBench(t *testing.T, test func(*testing.T, *bench)) {
	synctest.Test(t, func(t *testing.T) {
		b := &bench{NewServer(slog.New(slog.DiscardHandler)), t, bufconn.Listen(64 << 10)}
		server := b.GRPC()
		go func() { _ = server.Serve(b.listener) }()
		t.Cleanup(server.Stop)
		test(t, b)
	})
}

// plan has the service web with these contents, and callees named api, db and found.
func plan(t testing.TB, web string) *model.Plan {
	t.Helper()
	result := compile.Text("mesh.hcl", "service \"web\" {\n"+strings.ReplaceAll(web, ";", "\n")+`
		}
		service "cron" {
			dependency "api" {}
		}
		service "api" { endpoints = ["192.0.2.1:80"] }
		service "db" { endpoints = ["192.0.2.2:80"] }
		service "found" {
			discovery "file" { path = "found" }
		}`)
	if result.Plan == nil {
		t.Fatal(result.Findings)
	}
	return result.Plan
}

func (b *bench) serve(web string) { b.SetPlan(plan(b.t, web)) }

func (b *bench) dial() *grpc.ClientConn {
	conn := must(grpc.NewClient("passthrough:xds", grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithStaticStreamWindowSize(64<<10),
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return b.listener.DialContext(ctx) })))
	b.t.Cleanup(func() { _ = conn.Close() })
	return conn
}

// client is a proxy whose every request the test writes.
type client struct {
	t      *testing.T
	conn   *grpc.ClientConn
	stream discoveryv3.AggregatedDiscoveryService_StreamAggregatedResourcesClient
	node   *corev3.Node
	inbox  chan *discoveryv3.DiscoveryResponse
	err    error // once inbox is closed

	names           [kinds][]string
	nonces, version [kinds]string
}

// open starts a stream that reads nothing yet.
func (b *bench) open(service, id string) *client {
	c := &client{t: b.t, conn: b.dial(), node: &corev3.Node{Cluster: service, Id: id}, inbox: make(chan *discoveryv3.DiscoveryResponse, 1000)}
	c.stream = must(discoveryv3.NewAggregatedDiscoveryServiceClient(c.conn).StreamAggregatedResources(b.t.Context()))
	return c
}

func (b *bench) connect(service, id string) *client {
	c := b.open(service, id)
	go func() {
		defer close(c.inbox)
		for {
			response, err := c.stream.Recv()
			if c.err = err; err != nil {
				return
			}
			c.inbox <- response
		}
	}()
	return c
}

// started connects a proxy that starts as Envoy does, and accepts what it gets.
func (b *bench) started(service, id string) *client {
	c := b.connect(service, id)
	c.ask(clusters)
	c.ask(endpoints, strings.Fields(c.take())[1:]...)
	c.take()
	c.ack(endpoints, clusters)
	c.ask(listeners)
	c.take()
	c.ask(routes, "outbound")
	c.take()
	c.ack(listeners, routes)
	c.want("")
	return c
}

func (c *client) request(k kind, complaint string) {
	request := &discoveryv3.DiscoveryRequest{Node: c.node, TypeUrl: typeURLs[k], ResourceNames: c.names[k], ResponseNonce: c.nonces[k], VersionInfo: c.version[k]}
	if complaint != "" {
		request.ErrorDetail = status.New(codes.Internal, complaint).Proto()
	}
	c.node = nil
	_ = c.stream.Send(request) // Recv tells why it failed
	synctest.Wait()
}

func (c *client) ask(k kind, names ...string) {
	c.names[k] = names
	c.request(k, "")
}

func (c *client) ack(ks ...kind) {
	for _, k := range ks {
		c.request(k, "")
	}
}

func (c *client) leave() {
	_ = c.conn.Close()
	synctest.Wait()
}

// take describes the responses since it was last called. A route's callee has a * if it is retried.
func (c *client) take() string {
	synctest.Wait()
	var all []string
	for len(c.inbox) > 0 {
		response := <-c.inbox
		k := kind(slices.Index(typeURLs[:], response.TypeUrl))
		c.nonces[k], c.version[k] = response.Nonce, response.VersionInfo
		words := []string{k.String()}
		for _, body := range response.Resources {
			switch r := must(body.UnmarshalNew()).(type) {
			case *clusterv3.Cluster:
				words = append(words, r.Name)
			case *endpointv3.ClusterLoadAssignment:
				words = append(words, fmt.Sprint(r.ClusterName, "=", len(r.Endpoints[0].LbEndpoints)))
			case *listenerv3.Listener:
				words = append(words, r.Name)
			case *routev3.RouteConfiguration:
				for _, host := range r.VirtualHosts {
					if host.Routes[0].GetRoute().RetryPolicy != nil {
						host.Name += "*"
					}
					words = append(words, host.Name)
				}
			}
		}
		all = append(all, strings.Join(words, " "))
	}
	return strings.Join(all, "; ")
}

func (c *client) want(responses string) {
	c.t.Helper()
	if got := c.take(); got != responses {
		c.t.Fatalf("got %q, want %q", got, responses)
	}
}

func (c *client) wantAfter(d time.Duration, responses string) {
	c.t.Helper()
	time.Sleep(d - time.Millisecond)
	c.want("")
	time.Sleep(time.Millisecond)
	c.want(responses)
}

func (c *client) wantEnded(code codes.Code) {
	c.t.Helper()
	c.want("")
	select {
	case <-c.inbox:
		if status.Code(c.err) != code {
			c.t.Fatalf("the stream ended with %v, want %v", c.err, code)
		}
	default:
		c.t.Fatalf("the stream is open, want %v", code)
	}
}

func (b *bench) wantState(id string, state State, reason string) Proxy {
	b.t.Helper()
	synctest.Wait()
	for _, p := range b.Proxies() {
		if p.NodeID == id {
			if p.State != state || !strings.Contains(p.Reason, reason) {
				b.t.Fatalf("%s is %s (%s), want %s (%s)", id, p.State, p.Reason, state, reason)
			}
			return p
		}
	}
	b.t.Fatalf("%s is not connected", id)
	return Proxy{}
}

func (b *bench) wantLagging(ids ...string) {
	b.t.Helper()
	synctest.Wait()
	if got := b.Lagging("web"); !slices.Equal(got, ids) {
		b.t.Fatalf("lagging: got %v, want %v", got, ids)
	}
}
