package middleware

import (
	"context"
	"errors"
	"io"
	"net"
	"slices"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	healthv1 "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/test/bufconn"
)

// service borrows the health service for a unary method and a streaming one.
type service struct {
	healthv1.UnimplementedHealthServer
	handle func(context.Context) error
}

func (s service) Check(ctx context.Context, _ *healthv1.HealthCheckRequest) (*healthv1.HealthCheckResponse, error) {
	return &healthv1.HealthCheckResponse{}, s.handle(ctx)
}

func (s service) Watch(_ *healthv1.HealthCheckRequest, stream healthv1.Health_WatchServer) error {
	return s.handle(stream.Context())
}

func startService(t *testing.T, handle func(context.Context) error, opts ...grpc.ServerOption) healthv1.HealthClient {
	listener, server := bufconn.Listen(1<<16), grpc.NewServer(opts...)
	healthv1.RegisterHealthServer(server, service{handle: handle})
	go func() { _ = server.Serve(listener) }()
	connection, err := grpc.NewClient("passthrough:///service", grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return listener.DialContext(ctx) }),
		grpc.WithUnaryInterceptor(UnaryClientInterceptor()), grpc.WithStreamInterceptor(StreamClientInterceptor()))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		connection.Close()
		server.Stop()
	})
	return healthv1.NewHealthClient(connection)
}

var kindsOfCall = map[string]func(context.Context, healthv1.HealthClient, ...grpc.CallOption) error{
	"unary": func(ctx context.Context, client healthv1.HealthClient, opts ...grpc.CallOption) error {
		_, err := client.Check(ctx, nil, opts...)
		return err
	},
	"stream": func(ctx context.Context, client healthv1.HealthClient, opts ...grpc.CallOption) error {
		stream, err := client.Watch(ctx, nil, opts...)
		if err == nil {
			_, err = stream.Recv()
		}
		if err == io.EOF { //nolint:errorlint // callers compare it so, and it must not be wrapped
			return nil
		}
		return err
	},
}

func TestGRPC(t *testing.T) {
	for kind, call := range kindsOfCall {
		for mark, want := range map[string][]string{
			"cause=own, attempts=3, considered": {"cause=relayed, class=unavailable"},
			"cause=own, attempts=1":             {"cause=own, class=unavailable"},
			"":                                  nil, // the call succeeds
		} {
			below := startService(t, func(ctx context.Context) error {
				incoming := incomingMetadata(ctx)
				left, _ := parseTimeout(incoming)
				deadline, _ := ctx.Deadline()
				if incoming.first(retriesHeader) != "1" || incoming.first(requestIDHeader) != "abc" || incoming.first("other") != "kept" ||
					left <= 0 || left > time.Minute || deadline.IsZero() || time.Until(deadline) > time.Minute {
					t.Errorf("%s: the call came with %v", kind, ctx)
				}
				if mark == "" {
					return nil
				}
				_ = grpc.SetTrailer(ctx, metadata.Pairs(errorHeader, mark, outcomeHeader, "attempts"))
				return status.Error(codes.Unavailable, "down")
			})
			middle := startService(t, func(ctx context.Context) error {
				err := call(metadata.AppendToOutgoingContext(ctx, "other", "kept"), below)
				if outcome, _ := errors.AsType[Outcome](err); mark != "" && (outcome != ErrAttempts || status.Convert(err).Message() != "down") {
					t.Errorf("%s: the call failed with %v", kind, err)
				}
				return err
			}, grpc.UnaryInterceptor(UnaryServerInterceptor()), grpc.StreamInterceptor(StreamServerInterceptor()))

			var trailer metadata.MD
			ctx := metadata.AppendToOutgoingContext(t.Context(), timeoutHeader, "60000", retriesHeader, "1", requestIDHeader, "abc")
			err := call(ctx, middle, grpc.Trailer(&trailer))
			if !slices.Equal(trailer.Get(errorHeader), want) || (status.Code(err) == codes.Unavailable) != (mark != "") || errors.Is(err, ErrAttempts) {
				t.Errorf("%s: after %q got %v with %v, want the mark %q", kind, mark, err, trailer, want)
			}
		}
	}
}
