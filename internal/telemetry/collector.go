package telemetry

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"sync/atomic"
	"time"

	metricsv3 "github.com/envoyproxy/go-control-plane/envoy/service/metrics/v3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/retrymesh/retrymesh/internal/access"
	"github.com/retrymesh/retrymesh/internal/wire"
	"github.com/retrymesh/retrymesh/model"
)

// Collector is Envoy's metrics service. It sums what proxies push, by caller and callee.
type Collector struct {
	metricsv3.UnimplementedMetricsServiceServer
	log   *slog.Logger
	plan  func() *model.Plan
	store store

	refusals    atomic.Uint64
	lastWarning atomic.Int64
}

// NewCollector returns a collector for the dependencies of whatever plan returns, which may be nil at first.
func NewCollector(log *slog.Logger, plan func() *model.Plan) *Collector {
	return &Collector{log: log, plan: plan, store: store{histories: map[pair]*history{}, latest: map[*sender]flush{}}}
}

// Register adds the service to the server that proxies get their config from, which has [wire.Codec].
func (c *Collector) Register(server grpc.ServiceRegistrar) {
	metricsv3.RegisterMetricsServiceServer(server, c)
}

// StreamMetrics takes one proxy's flushes until it leaves.
func (c *Collector) StreamMetrics(stream metricsv3.MetricsService_StreamMetricsServer) error {
	from := &sender{}
	defer c.store.forget(from)
	err := c.receive(stream, from)
	if errors.Is(err, io.EOF) {
		return stream.SendAndClose(&metricsv3.StreamMetricsResponse{})
	}
	if code := status.Code(err); code != codes.Canceled && code != codes.Unavailable {
		c.refuse(from, err)
	}
	return err
}

func (c *Collector) receive(stream metricsv3.MetricsService_StreamMetricsServer, from *sender) error {
	var refusal error // which RecvMsg would pass off as an internal error
	read := wire.Reader(func(message []byte) error {
		if from.service == "" { // only the first message says who sends it, and a later one cannot change that
			from.service = claimedService(message)
			refusal = admit(stream.Context(), from.service)
		}
		if plan := c.plan(); plan != nil && refusal == nil {
			refusal = c.take(plan, from, message)
		}
		return nil
	})
	for refusal == nil {
		if err := stream.RecvMsg(read); err != nil {
			return err
		}
	}
	return refusal
}

func admit(ctx context.Context, service string) error {
	if service == "" {
		return status.Error(codes.InvalidArgument, "node.cluster must name a service")
	}
	return access.Check(ctx, service)
}

func (c *Collector) take(plan *model.Plan, from *sender, message []byte) error {
	caller := plan.Caller(from.service)
	f, err := readFlush(message, func(callee string) bool { return declares(caller, callee) })
	if err != nil {
		return status.Error(codes.InvalidArgument, err.Error())
	}
	for callee, r := range f {
		// The gauge of a breaker that was open stays so after an edit removes the breaker.
		if link := caller.Link(callee); link == nil || !link.Call.Breaker.OpenAfter.On() || !caller.Service.Enforcing() {
			r.gauges.OpenBreakers = 0
		}
	}
	c.store.record(plan, from, f)
	return nil
}

// refuse logs at most once a minute, since the proxy comes back at each flush.
func (c *Collector) refuse(from *sender, err error) {
	c.refusals.Add(1)
	if minute := time.Now().Unix() / 60; c.lastWarning.Swap(minute) != minute {
		c.log.Warn("a proxy's figures were refused", "service", from.service, "reason", status.Convert(err).Message())
	}
}

// Traffic returns the figures for each dependency that a proxy has reported on, by caller and then callee.
func (c *Collector) Traffic() []Traffic {
	plan := c.plan()
	if plan == nil {
		return nil
	}
	return c.store.traffic(plan)
}

// Refusals counts the streams that were refused, for their certificate or for the size of a flush.
func (c *Collector) Refusals() uint64 { return c.refusals.Load() }
