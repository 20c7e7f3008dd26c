package e2e

import (
	"context"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/health"
	healthv1 "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/retrymesh/retrymesh/internal/telemetry"
)

const grpcService = `protocol = "grpc"` + safeEcho

func TestGRPCIsRetriedByItsOwnerOnly(t *testing.T) {
	onEachEnvoy(t, func(t *testing.T, m *mesh) {
		m.serve("defaults {\nretry {}" + noBudget + "}\n" + webAndAPI("", grpcService+`
			proxy { listen = "@api-out" }
			dependency "db" {}`) + `
			service "db" {
				endpoints = ["@db"]
				` + grpcService + `
			}`)
		web, middle := m.proxy("web"), m.proxy("api")
		toDB := m.grpcClient("api-out", "db")
		db := m.grpcBackend("db", grpcReply(codes.Unavailable))
		api := m.grpcBackend("api", func(stream grpc.ServerStream) error {
			return grpcReply(toDB.echo(stream.Context()).Code)(stream)
		})
		toAPI := m.grpcClient("web", "api")
		for range 10 {
			wantEqual(t, "result", toAPI.echo(t.Context()), grpcResult{codes.Unavailable, ""})
		}
		wantEqual(t, "hits at api and db", []int{api.take(), db.take()}, []int{10, 30})

		wantEqual(t, "undeclared method", toDB.call(t.Context(), "/test.Echo/Charge"), grpcResult{codes.Unavailable, ""})
		db.become(grpcReply(codes.Internal))
		wantEqual(t, "code not in on", toDB.echo(t.Context()), grpcResult{codes.Internal, ""})
		wantEqual(t, "hits", db.take(), 2)

		db.become(func(stream grpc.ServerStream) error {
			if db.hits.Load() == 1 {
				return grpcReply(codes.Unavailable)(stream)
			}
			return grpcReply(codes.OK)(stream)
		})
		wantEqual(t, "rescued", toAPI.echo(t.Context()), grpcResult{codes.OK, ""})
		web.wantCounts("api", telemetry.Counts{FirstAttempts: 11})
		middle.wantCounts("db", telemetry.Counts{FirstAttempts: 13, Retries: 21, RescuedCalls: 1, StoppedCalls: map[string]int{"attempts": 10}})
	})
}

func TestGRPCCallersAreToldWhy(t *testing.T) {
	onEachEnvoy(t, func(t *testing.T, m *mesh) {
		api := m.grpcBackend("api", grpcHang)
		m.webCalling(`
			timeout     = "10s"
			min_attempt = "100ms"
			circuit_breaker { max_requests = 1 }
			route "*" { timeout = "200ms" }`, grpcService)
		client := m.grpcClient("web", "api")

		for range 5 {
			wantEqual(t, "timeout", client.call(t.Context(), "/test.Echo/Slow"), grpcResult{codes.DeadlineExceeded, "deadline"})
		}
		hurried := metadata.AppendToOutgoingContext(t.Context(), "retrymesh-timeout", "99")
		wantEqual(t, "too little time", client.echo(hurried), grpcResult{codes.DeadlineExceeded, "deadline"})
		wantEqual(t, "undeclared", m.grpcClient("web", "nobody").echo(t.Context()), grpcResult{codes.PermissionDenied, "undeclared"})

		api.take()
		holding, release := context.WithCancel(t.Context())
		defer release()
		go client.echo(holding)
		eventually(t, "the slot to be taken", func() bool { return api.hits.Load() > 0 })
		wantEqual(t, "no room", client.echo(t.Context()), grpcResult{codes.ResourceExhausted, "capacity"})

		api.Stop()
		eventually(t, "a call to find the server gone", func() bool { return client.echo(t.Context()) == grpcResult{codes.Unavailable, "unavailable"} })
	})
}

func TestGRPCDeadlineShrinksWithEachAttempt(t *testing.T) {
	onEachEnvoy(t, func(t *testing.T, m *mesh) {
		budgets := make(chan time.Duration, 3)
		m.grpcBackend("api", func(stream grpc.ServerStream) error {
			deadline, _ := stream.Context().Deadline()
			budgets <- time.Until(deadline)
			stream.SetTrailer(metadata.Pairs("grpc-retry-pushback-ms", "1000"))
			return grpcReply(codes.Unavailable)(stream)
		})
		m.webCalling("timeout = \"8s\"\nretry { attempts = 2 }", grpcService)
		client := m.grpcClient("web", "api")
		for asked, most := range map[time.Duration]time.Duration{time.Hour: 8 * time.Second, 5 * time.Second: 5 * time.Second} {
			ctx, cancel := context.WithTimeout(t.Context(), asked)
			wantEqual(t, "result", client.echo(ctx), grpcResult{codes.Unavailable, "attempts"})
			cancel()
			if first, second := <-budgets, <-budgets; first <= 0 || first > most || second <= 0 || second > most-time.Second+5*time.Millisecond {
				t.Errorf("asking for %s, the attempts were given %s and %s", asked, first, second)
			}
		}
	})
}

func TestGRPCBreakerReadsTrailers(t *testing.T) {
	onEachEnvoy(t, func(t *testing.T, m *mesh) {
		failLate := func(code codes.Code) func(grpc.ServerStream) error {
			return func(stream grpc.ServerStream) error {
				_ = stream.SendHeader(nil)
				return status.Error(code, "after the headers")
			}
		}
		api := m.grpcBackend("api", failLate(codes.NotFound))
		m.webCalling("circuit_breaker { open_after = 2 }", grpcService)
		client := m.grpcClient("web", "api")
		for range 3 {
			wantEqual(t, "the caller's own mistake", client.echo(t.Context()).Code, codes.NotFound)
		}
		api.become(failLate(codes.Internal))
		client.echo(t.Context())
		client.echo(t.Context())
		wantEqual(t, "result", client.echo(t.Context()), grpcResult{codes.Unavailable, "breaker"})
		wantEqual(t, "hits", api.take(), 5)
	})
}

func TestEdgeHidesMarksInTrailers(t *testing.T) {
	onEachEnvoy(t, func(t *testing.T, m *mesh) {
		m.grpcBackend("api", func(stream grpc.ServerStream) error {
			_ = stream.SendHeader(nil)
			stream.SetTrailer(metadata.Pairs("retrymesh-error", "cause=own", "other", "kept"))
			return status.Error(codes.Internal, "after the headers")
		})
		policy := withProxy(webAndAPI("", grpcService), `
			edge = true
			inbound {
				listen     = "@in"
				forward_to = "@api"
			}`)
		m.serve(strings.Replace(policy, "proxy {", "protocol = \"grpc\"\nproxy {", 1))
		m.proxy("web")
		for _, listener := range []string{"web", "in"} {
			var trailer metadata.MD
			_ = m.grpcClient(listener, "api").Invoke(t.Context(), "/test.Echo/Echo", &emptypb.Empty{}, &emptypb.Empty{}, grpc.Trailer(&trailer))
			wantEqual(t, "trailers at "+listener, trailer, metadata.Pairs("other", "kept"))
		}
	})
}

func TestGRPCHostsAreEjectedAndHealthChecked(t *testing.T) {
	t.Parallel()
	m := newMesh(t)
	reporting := func(state healthv1.HealthCheckResponse_ServingStatus) func(*grpc.Server) {
		return func(s *grpc.Server) {
			checks := health.NewServer()
			checks.SetServingStatus("", state)
			healthv1.RegisterHealthServer(s, checks)
		}
	}
	sick := m.grpcBackend("one", grpcReply(codes.OK), reporting(healthv1.HealthCheckResponse_NOT_SERVING))
	bad := m.grpcBackend("two", grpcReply(codes.Internal), reporting(healthv1.HealthCheckResponse_SERVING))
	m.grpcBackend("three", grpcReply(codes.OK), reporting(healthv1.HealthCheckResponse_SERVING))
	web := m.webCalling("", grpcService+"\n"+threeHosts+"\nhealth_check { interval = \"50ms\" }")
	client := m.grpcClient("web", "api")
	eventually(t, "an ejection", func() bool { return client.echo(t.Context()).Code == codes.OK && web.ejected() == 1 })
	bad.take()
	for range 30 {
		wantEqual(t, "result", client.echo(t.Context()).Code, codes.OK)
	}
	wantEqual(t, "hits at the sick host and the bad one", []int{sick.take(), bad.take()}, []int{0, 0})
}

func TestGRPCRefusalByTheCalleeIsRetriedOnAnotherHost(t *testing.T) {
	t.Parallel()
	m := newMesh(t)
	full := m.grpcBackend("program", grpcHang)
	m.grpcBackend("other", grpcReply(codes.OK))
	m.webCalling("retry { attempts = 2 }"+noBudget, grpcService+`
		endpoints = ["@api", "@other"]
		proxy {
			listen = "@api-out"
			inbound {
				listen       = "@api"
				forward_to   = "@program"
				max_requests = 1
			}
		}`)
	front, direct := m.proxy("api"), m.grpcClient("api", "api")
	go direct.echo(t.Context())
	eventually(t, "the slot to be taken", func() bool { return full.hits.Load() == 1 })
	wantEqual(t, "refusal", direct.echo(t.Context()), grpcResult{codes.ResourceExhausted, "capacity"})

	client := m.grpcClient("web", "api")
	eventually(t, "several refusals", func() bool {
		wantEqual(t, "result", client.echo(t.Context()), grpcResult{codes.OK, ""})
		return front.stat("admission_refusals.callee._inbound") > 10 // more than would eject the host, if they counted
	})
}
