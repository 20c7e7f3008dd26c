package e2e

import (
	"context"
	"net"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"
)

// safeEcho declares the one method of the tests' gRPC services that may be repeated.
const safeEcho = `
	route "echo" {
		match      = "/test.Echo/Echo"
		idempotent = true
	}`

// grpcBackend is a grpc-go server that answers every method with one handler.
type grpcBackend struct {
	*grpc.Server
	hits atomic.Int32

	mu      sync.Mutex
	handler func(grpc.ServerStream) error
}

func (m *mesh) grpcBackend(name string, handler func(grpc.ServerStream) error, register ...func(*grpc.Server)) *grpcBackend {
	b := &grpcBackend{handler: handler}
	b.Server = grpc.NewServer(grpc.UnknownServiceHandler(func(_ any, stream grpc.ServerStream) error {
		b.hits.Add(1)
		b.mu.Lock()
		handler := b.handler
		b.mu.Unlock()
		return handler(stream)
	}))
	for _, add := range register {
		add(b.Server)
	}
	listener := must(net.Listen("tcp", m.address(name).String()))
	go func() { _ = b.Serve(listener) }()
	m.t.Cleanup(b.Stop)
	return b
}

func (b *grpcBackend) become(handler func(grpc.ServerStream) error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.handler = handler
}

// take returns the number of calls since it was last called.
func (b *grpcBackend) take() int { return int(b.hits.Swap(0)) }

func grpcReply(code codes.Code) func(grpc.ServerStream) error {
	return func(stream grpc.ServerStream) error {
		if err := stream.RecvMsg(&emptypb.Empty{}); err != nil {
			return err
		}
		if code != codes.OK {
			return status.Error(code, "from the backend")
		}
		return stream.SendMsg(&emptypb.Empty{})
	}
}

func grpcHang(stream grpc.ServerStream) error {
	<-stream.Context().Done()
	return status.FromContextError(stream.Context().Err()).Err()
}

// grpcAnswer is a trailers-only gRPC error from a plain backend.
func grpcAnswer(code codes.Code) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("content-type", "application/grpc")
		w.Header().Set("grpc-status", strconv.Itoa(int(code)))
	}
}

type grpcClient struct{ *grpc.ClientConn }

// grpcClient calls callee through the proxy that listens at @caller.
func (m *mesh) grpcClient(caller, callee string) grpcClient {
	connection := must(grpc.NewClient(m.address(caller).String(),
		grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithAuthority(callee), grpc.WithNoProxy()))
	m.t.Cleanup(func() { _ = connection.Close() })
	return grpcClient{connection}
}

type grpcResult struct {
	Code    codes.Code
	Outcome string
}

func (c grpcClient) echo(ctx context.Context) grpcResult { return c.call(ctx, "/test.Echo/Echo") }

func (c grpcClient) call(ctx context.Context, method string) grpcResult {
	var trailer metadata.MD
	result := grpcResult{Code: status.Code(c.Invoke(ctx, method, &emptypb.Empty{}, &emptypb.Empty{}, grpc.Trailer(&trailer)))}
	if outcomes := trailer.Get("retrymesh-outcome"); len(outcomes) > 0 {
		result.Outcome = outcomes[0]
	}
	return result
}
