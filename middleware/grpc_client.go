package middleware

import (
	"context"
	"errors"
	"io"
	"slices"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

// UnaryClientInterceptor is [Transport] for gRPC. The error of a call that the
// proxy stopped keeps its gRPC status, and also matches its [Outcome] in [errors.Is].
func UnaryClientInterceptor() grpc.UnaryClientInterceptor {
	return func(ctx context.Context, method string, in, out any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, opts ...grpc.CallOption) error {
		var trailer metadata.MD
		if err := invoke(forwarding(ctx), method, in, out, conn, append(slices.Clip(opts), grpc.Trailer(&trailer))...); err != nil {
			return failed(ctx, err, trailer)
		}
		return nil
	}
}

// StreamClientInterceptor is [UnaryClientInterceptor] for streams.
func StreamClientInterceptor() grpc.StreamClientInterceptor {
	return func(ctx context.Context, desc *grpc.StreamDesc, conn *grpc.ClientConn, method string, open grpc.Streamer, opts ...grpc.CallOption) (grpc.ClientStream, error) {
		stream, err := open(forwarding(ctx), desc, conn, method, opts...)
		if err != nil {
			return nil, err
		}
		return clientStream{stream, ctx}, nil
	}
}

type clientStream struct {
	grpc.ClientStream
	ctx context.Context
}

func (s clientStream) RecvMsg(message any) error {
	err := s.ClientStream.RecvMsg(message)
	if err == nil || errors.Is(err, io.EOF) {
		return err
	}
	return failed(s.ctx, err, s.Trailer())
}

func forwarding(ctx context.Context) context.Context {
	outgoing, ok := metadata.FromOutgoingContext(ctx) // a copy
	if !ok {
		outgoing = metadata.MD{}
	}
	forward(ctx, 0, outgoing.Get, func(name, value string) { outgoing.Set(name, value) }) // for gRPC the proxy keeps the margin
	return metadata.NewOutgoingContext(ctx, outgoing)
}

func failed(ctx context.Context, err error, trailer metadata.MD) error {
	noteFailure(ctx, trailer.Get)
	if outcome := headers(trailer.Get).first(outcomeHeader); outcome != "" {
		return stoppedCall{err, Outcome(outcome)}
	}
	return err
}

// stoppedCall is a gRPC error with the reason why the proxy stopped.
type stoppedCall struct {
	error
	outcome Outcome
}

func (e stoppedCall) Unwrap() []error            { return []error{e.error, e.outcome} }
func (e stoppedCall) GRPCStatus() *status.Status { return status.Convert(e.error) }
