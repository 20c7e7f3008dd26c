package middleware

import (
	"context"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

// UnaryServerInterceptor is [Handler] for gRPC. A proxy can retry an error only
// if the handler has set no response header, since gRPC then sends trailers alone.
func UnaryServerInterceptor() grpc.UnaryServerInterceptor {
	return func(ctx context.Context, in any, _ *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (any, error) {
		ctx, served, cancel := begin(ctx, incomingMetadata(ctx))
		defer cancel()
		out, err := handler(ctx, in)
		if err != nil {
			_ = grpc.SetTrailer(ctx, served.trailer(err)) // fails only if the caller has left
		}
		return out, err
	}
}

// StreamServerInterceptor is [UnaryServerInterceptor] for streams.
func StreamServerInterceptor() grpc.StreamServerInterceptor {
	return func(server any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, handler grpc.StreamHandler) error {
		ctx, served, cancel := begin(stream.Context(), incomingMetadata(stream.Context()))
		defer cancel()
		err := handler(server, serverStream{stream, ctx})
		if err != nil {
			stream.SetTrailer(served.trailer(err))
		}
		return err
	}
}

type serverStream struct {
	grpc.ServerStream
	ctx context.Context
}

func (s serverStream) Context() context.Context { return s.ctx }

func incomingMetadata(ctx context.Context) headers {
	return func(name string) []string { return metadata.ValueFromIncomingContext(ctx, name) }
}

var classOfCode = map[codes.Code]string{
	codes.DeadlineExceeded:  classTimeout,
	codes.ResourceExhausted: classOverload,
	codes.Unavailable:       classUnavailable,
	codes.Unknown:           classInternal,
	codes.Internal:          classInternal,
	codes.DataLoss:          classInternal,
}

func (r *request) trailer(err error) metadata.MD {
	s, ok := status.FromError(err)
	if !ok {
		s = status.FromContextError(err) // as the server itself will
	}
	return metadata.Pairs(errorHeader, r.mark(classOfCode[s.Code()]))
}
