package stub

import (
	"context"
	"strconv"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/retrymesh/retrymesh/middleware"
)

func (h *host) serveGRPC(listener *trackingListener) (stop func()) {
	server := grpc.NewServer()
	// Every method gives the reply that a health check wants, since a policy may have a route for that method too.
	serving := &grpc_health_v1.HealthCheckResponse{Status: grpc_health_v1.HealthCheckResponse_SERVING}
	for _, service := range h.grpcServices(func(ctx context.Context, _ any) (any, error) { return serving, h.handleGRPC(ctx, listener) }) {
		server.RegisterService(service, nil)
	}
	go func() { _ = server.Serve(listener) }()
	return server.Stop
}

// grpcServices does what generated code would, for each method that will be called.
func (h *host) grpcServices(handle grpc.UnaryHandler) map[string]*grpc.ServiceDesc {
	paths := []string{entryRequest.Path, grpc_health_v1.Health_Check_FullMethodName}
	for _, hop := range h.work.Hops {
		if hop.Callee.Name == h.service.Name {
			paths = append(paths, h.work.Request(hop).Path)
		}
	}
	services := map[string]*grpc.ServiceDesc{}
	for _, path := range paths {
		name, method, _ := strings.Cut(path[1:], "/")
		if services[name] == nil {
			services[name] = &grpc.ServiceDesc{ServiceName: name}
		}
		services[name].Methods = append(services[name].Methods, grpc.MethodDesc{
			MethodName: method,
			Handler: func(_ any, ctx context.Context, decode func(any) error, intercept grpc.UnaryServerInterceptor) (any, error) {
				request := &emptypb.Empty{}
				if err := decode(request); err != nil {
					return nil, err
				}
				if intercept == nil {
					return handle(ctx, request)
				}
				return intercept(ctx, request, &grpc.UnaryServerInfo{FullMethod: path}, handle)
			},
		})
	}
	return services
}

func (h *host) handleGRPC(ctx context.Context, listener *trackingListener) error {
	received, _ := metadata.FromIncomingContext(ctx)
	reply := h.serve(ctx, func(name string) string { return first(received, name) }, inInterceptor)
	if reply.reset {
		// A handler cannot reset its stream alone.
		caller, _ := peer.FromContext(ctx)
		listener.cut(caller.Addr)
		return status.Error(codes.Unavailable, "reset")
	}
	// Trailers and no headers: an error that follows headers is never retried.
	trailer := metadata.Pairs(stubHeader, "1")
	if reply.mark != "" {
		trailer.Set(errorHeader, reply.mark)
	}
	if reply.retryAfter > 0 {
		trailer.Set("grpc-retry-pushback-ms", strconv.FormatInt(reply.retryAfter.Milliseconds(), 10))
	}
	_ = grpc.SetTrailer(ctx, trailer) // fails only if the caller has left
	return status.Error(reply.code, reply.why)
}

func inInterceptor(ctx context.Context, count string, work func(context.Context) answer) (reply answer) {
	shown, _ := metadata.FromIncomingContext(ctx) // a copy
	shown.Set(retriesHeader, count)
	held := &heldTrailer{ServerTransportStream: grpc.ServerTransportStreamFromContext(ctx)}
	ctx = grpc.NewContextWithServerTransportStream(metadata.NewIncomingContext(ctx, shown), held)
	_, _ = middleware.UnaryServerInterceptor()(ctx, nil, nil, func(ctx context.Context, _ any) (any, error) {
		reply = work(ctx)
		return nil, status.Error(reply.code, reply.why)
	})
	reply.mark = first(held.trailer, errorHeader)
	return reply
}

// heldTrailer keeps a stream's trailer from being sent.
type heldTrailer struct {
	grpc.ServerTransportStream
	trailer metadata.MD
}

func (s *heldTrailer) SetTrailer(trailer metadata.MD) error {
	s.trailer = metadata.Join(s.trailer, trailer)
	return nil
}

func first(md metadata.MD, name string) string {
	if values := md.Get(name); len(values) > 0 {
		return values[0]
	}
	return ""
}
