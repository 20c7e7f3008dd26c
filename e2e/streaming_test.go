package e2e

import (
	"context"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/retrymesh/retrymesh/internal/telemetry"
)

const (
	streamSettings = "timeout = \"300ms\"\nretry {}\nroute \"watch\" { idle_timeout = \"1500ms\" }"
	streamIdle     = 1500 * time.Millisecond
)

// outliveThenIdle keeps a stream busy for longer than both its timeouts, and then waits for it to be cut.
func outliveThenIdle(t *testing.T, exchange, wait func() error) error {
	t.Helper()
	var quietSince time.Time
	for start := time.Now(); time.Since(start) < streamIdle+300*time.Millisecond; time.Sleep(50 * time.Millisecond) {
		quietSince = time.Now()
		if err := exchange(); err != nil {
			t.Fatalf("the stream ended after %s: %v", time.Since(start), err)
		}
	}
	err := wait()
	wantAtLeast(t, time.Since(quietSince), streamIdle)
	return err
}

func TestGRPCStreamOutlivesTheTimeoutUntilItGoesQuiet(t *testing.T) {
	onEachEnvoy(t, func(t *testing.T, m *mesh) {
		m.grpcBackend("api", func(stream grpc.ServerStream) error {
			if _, limited := stream.Context().Deadline(); limited {
				return status.Error(codes.Internal, "the stream was given a deadline")
			}
			for {
				if err := grpcReply(codes.OK)(stream); err != nil {
					return err
				}
			}
		})
		m.webCalling(streamSettings+"\ncircuit_breaker { open_after = 5 }", `
			protocol = "grpc"
			route "watch" {
				match      = "/test.Watch/"
				streaming  = true
				idempotent = true
			}`)
		stream := must(m.grpcClient("web", "api").NewStream(t.Context(), &grpc.StreamDesc{ClientStreams: true, ServerStreams: true}, "/test.Watch/Both"))
		receive := func() error { return stream.RecvMsg(&emptypb.Empty{}) }
		err := outliveThenIdle(t, func() error {
			_ = stream.SendMsg(&emptypb.Empty{}) // RecvMsg has the real error
			return receive()
		}, receive)
		if err == nil {
			t.Error("the quiet stream got a message")
		}
	})
}

// The caller never stops sending, so the timeout of a call would never start.
func TestDeadlineEndsAGRPCStreamAndBlamesNoHost(t *testing.T) {
	onEachEnvoy(t, func(t *testing.T, m *mesh) {
		// It keeps no deadline of its own, so only the proxy can end the stream.
		api := m.backend("api", hang)
		web := m.webCalling("outlier_detection {\nconsecutive_failures = 1\nmax_ejected_percent = 100\n}", `
			protocol = "grpc"
			route "watch" {
				match     = "/test.Watch/"
				streaming = true
			}`)
		client, hurried := m.grpcClient("web", "api"), metadata.AppendToOutgoingContext(t.Context(), "retrymesh-timeout", "300")
		for _, method := range []string{"/test.Watch/Both", "/test.Other/NotDeclaredAsStreaming"} {
			stream := must(client.NewStream(hurried, &grpc.StreamDesc{ClientStreams: true, ServerStreams: true}, method))
			wantEqual(t, method, status.Code(stream.RecvMsg(&emptypb.Empty{})), codes.DeadlineExceeded)
		}
		hits := api.wantHits(t, 2)
		wantEqual(t, "the time that each was told", []string{hits[0].Header.Get("grpc-timeout"), hits[1].Header.Get("grpc-timeout")}, []string{"330m", "300m"})
		web.wantCounts("api", telemetry.Counts{FirstAttempts: 2, Timeouts: 2, StoppedCalls: map[string]int{"deadline": 2}})
		wantEqual(t, "ejected hosts", web.ejected(), 0)
	})
}

func TestDeadlineEndsAGRPCStreamThatWaitsForAConnection(t *testing.T) {
	onEachEnvoy(t, func(t *testing.T, m *mesh) {
		// With TLS asked for and never spoken, no connection is ever made.
		silent := must(net.Listen("tcp", m.address("api").String()))
		defer silent.Close()
		m.webCalling(`connect_timeout = "10m"`, `
			protocol = "grpc"
			tls { server_name = "api" }
			route "watch" {
				match     = "/test.Watch/"
				streaming = true
			}`)
		ctx, cancel := context.WithCancel(metadata.AppendToOutgoingContext(t.Context(), "retrymesh-timeout", "100"))
		defer time.AfterFunc(patience, cancel).Stop()
		wantEqual(t, "result", m.grpcClient("web", "api").call(ctx, "/test.Watch/Down"), grpcResult{codes.DeadlineExceeded, "deadline"})
	})
}

func TestWebSocketOutlivesTheTimeoutUntilItGoesQuiet(t *testing.T) {
	onEachEnvoy(t, func(t *testing.T, m *mesh) {
		api := m.backend("api", func(w http.ResponseWriter, r *http.Request) {
			socket := websocket.NetConn(t.Context(), must(websocket.Accept(w, r, nil)), websocket.MessageText)
			defer socket.Close()
			_, _ = io.Copy(socket, socket)
		})
		m.webCalling(streamSettings, "route \"watch\" {\nmatch = \"GET /watch\"\nstreaming = true\n}")
		dial := func(path string) (*websocket.Conn, error) {
			socket, _, err := websocket.Dial(t.Context(), m.expand("ws://@web")+path, &websocket.DialOptions{Host: "api"}) //nolint:bodyclose // Dial closes it
			return socket, err
		}
		if _, err := dial("/other"); err == nil || api.hits() > 0 {
			t.Error("an upgrade passed on a route that is not streaming, where no timeout would hold it")
		}
		socket := must(dial("/watch"))
		receive := func() error {
			_, _, err := socket.Read(t.Context())
			return err
		}
		err := outliveThenIdle(t, func() error {
			_ = socket.Write(t.Context(), websocket.MessageText, []byte("hello"))
			return receive()
		}, receive)
		if err == nil {
			t.Error("the quiet socket got a message")
		}
	})
}

func TestScriptsDoNotBufferBodies(t *testing.T) {
	onEachEnvoy(t, func(t *testing.T, m *mesh) {
		const size = 20 << 20 // far above any of Envoy's buffers
		m.backend("api", func(w http.ResponseWriter, r *http.Request) {
			n, _ := io.Copy(io.Discard, r.Body)
			_, _ = io.WriteString(w, strings.Repeat("y", int(n)))
		})
		web := m.webCalling("retry {}\ncircuit_breaker { open_after = 5 }", "")
		got := send(web.client, "PUT", "http://api/", strings.NewReader(strings.Repeat("x", size)))
		wantEqual(t, "status and size", []int{got.status, len(got.body)}, []int{200, size})
	})
}

func TestTCPDependency(t *testing.T) {
	t.Parallel()
	m := newMesh(t)
	store := m.backend("program", answer(200))
	m.webCalling(`
		listen           = "@own"
		connect_attempts = 2
		outlier_detection { enabled = false }`, `
		protocol  = "tcp"
		endpoints = ["@dead", "@api"]
		proxy {
			listen = "@api-out"
			inbound {
				listen     = "@api"
				forward_to = "@program"
			}
		}`)
	m.proxy("api")
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	wantEqual(t, "statuses", inLanes(1, 40, func(int) reply { return send(client, "GET", m.expand("http://@own/"), nil) }), map[int]int{200: 40})
	wantEqual(t, "a header that an HTTP proxy would add", store.wantHits(t, 40)[0].Header.Get("x-request-id"), "")

}

func TestQuietTCPConnectionIsClosed(t *testing.T) {
	t.Parallel()
	m := newMesh(t)
	m.backend("api", answer(200))
	m.webCalling("listen = \"@own\"\nidle_timeout = \"1s\"", `protocol = "tcp"`)
	start := time.Now()
	quiet := must(net.Dial("tcp", m.address("own").String()))
	defer quiet.Close()
	_ = quiet.SetDeadline(start.Add(patience))
	if _, err := io.ReadAll(quiet); err != nil {
		t.Errorf("a quiet connection was not closed: %v", err)
	}
	wantAtLeast(t, time.Since(start), time.Second)
}
