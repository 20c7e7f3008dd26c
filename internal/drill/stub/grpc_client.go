package stub

import (
	"context"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/retrymesh/retrymesh/internal/drill/journal"
	"github.com/retrymesh/retrymesh/internal/drill/scenario"
	"github.com/retrymesh/retrymesh/middleware"
	"github.com/retrymesh/retrymesh/model"
)

type channel struct {
	to        model.Address
	authority string
}

func (c *client) channel(key channel) (*grpc.ClientConn, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if conn := c.channels[key]; conn != nil {
		return conn, nil
	}
	// By default a host that came back would be left alone for seconds, and the policy blamed.
	const redial = 20 * time.Millisecond
	conn, err := grpc.NewClient("passthrough:///"+key.to.String(),
		grpc.WithAuthority(key.authority), grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy(), grpc.WithDisableRetry(),
		grpc.WithUnaryInterceptor(middleware.UnaryClientInterceptor()),
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: backoff.Config{BaseDelay: redial, Multiplier: 1, MaxDelay: redial}, MinConnectTimeout: patience}))
	if err == nil {
		c.channels[key] = conn
	}
	return conn, err
}

func (c *client) sendGRPC(ctx context.Context, m message) journal.Reply {
	conn, err := c.channel(channel{m.to, m.call.Callee.Name})
	if err != nil {
		return journal.Reply{Status: err.Error()}
	}
	var trailer metadata.MD
	ctx = metadata.NewOutgoingContext(ctx, metadata.New(m.headers(ctx)))
	code := status.Code(conn.Invoke(ctx, m.Path, &emptypb.Empty{}, &emptypb.Empty{}, grpc.Trailer(&trailer)))
	return journal.Reply{
		Served:   code == codes.OK,
		Status:   scenario.CodeName(code),
		Outcome:  first(trailer, outcomeHeader),
		Mark:     first(trailer, errorHeader),
		FromStub: first(trailer, stubHeader) != "",
		TimedOut: code == codes.DeadlineExceeded,
	}
}
