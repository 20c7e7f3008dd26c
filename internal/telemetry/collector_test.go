package telemetry

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	metricsv3 "github.com/envoyproxy/go-control-plane/envoy/service/metrics/v3"
	"github.com/google/go-cmp/cmp"
	dto "github.com/prometheus/client_model/go"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/retrymesh/retrymesh/internal/compile"
	"github.com/retrymesh/retrymesh/internal/meshgen"
	"github.com/retrymesh/retrymesh/internal/wire"
	"github.com/retrymesh/retrymesh/model"
	"github.com/retrymesh/retrymesh/translate"
)

// planWith has web, whose block holds the given text, and a.pi.
func planWith(web string) *model.Plan {
	return compile.Input(meshgen.Files{"p.hcl": `service "web" {
		` + web + `
	}
	service "a.pi" { endpoints = ["127.0.0.1:1"] }`}.Input()).Plan
}

const withBreaker = `dependency "a.pi" {
	circuit_breaker { open_after = 5 }
}`

type bench struct {
	*Collector
	t       *testing.T
	current atomic.Pointer[model.Plan]
}

func withCollector(t *testing.T, test func(*testing.T, *bench)) {
	synctest.Test(t, func(t *testing.T) {
		b := &bench{t: t}
		b.current.Store(planWith(withBreaker))
		b.Collector = NewCollector(slog.New(slog.DiscardHandler), b.current.Load)
		test(t, b)
	})
}

// fakeProxy is the far end of a stream.
type fakeProxy struct {
	grpc.ServerStream
	ctx      context.Context
	messages chan *metricsv3.StreamMetricsMessage
	leave    func()
	err      error
}

func (p *fakeProxy) Context() context.Context { return p.ctx }
func (p *fakeProxy) SendMsg(any) error        { return nil }

func (p *fakeProxy) RecvMsg(into any) error {
	select {
	case message := <-p.messages:
		encoded, err := proto.Marshal(message)
		return errors.Join(err, into.(wire.Reader)(encoded))
	case <-p.ctx.Done():
		return io.EOF
	}
}

// connect opens a stream whose certificate names a service.
func (b *bench) connect(certified string) *fakeProxy {
	chains := [][]*x509.Certificate{{{DNSNames: []string{certified}}}}
	ctx, cancel := context.WithCancel(b.t.Context())
	ctx = peer.NewContext(ctx, &peer.Peer{AuthInfo: credentials.TLSInfo{State: tls.ConnectionState{VerifiedChains: chains}}})
	p := &fakeProxy{ctx: ctx, messages: make(chan *metricsv3.StreamMetricsMessage), leave: cancel}
	go func() {
		p.err = b.StreamMetrics(&grpc.GenericServerStream[metricsv3.StreamMetricsMessage, metricsv3.StreamMetricsResponse]{ServerStream: p})
	}()
	return p
}

type stats map[string]float64

func (p *fakeProxy) flush(claimed string, values stats) {
	message := &metricsv3.StreamMetricsMessage{Identifier: &metricsv3.StreamMetricsMessage_Identifier{Node: &corev3.Node{Cluster: claimed}}}
	for name, value := range values {
		message.EnvoyMetrics = append(message.EnvoyMetrics, &dto.MetricFamily{Name: &name, Metric: []*dto.Metric{{Gauge: &dto.Gauge{Value: &value}}}})
	}
	p.messages <- message
	synctest.Wait()
}

func (b *bench) only() Traffic {
	b.t.Helper()
	synctest.Wait()
	all := b.Traffic()
	if len(all) != 1 || all[0].Caller != "web" || all[0].Callee != "a.pi" {
		b.t.Fatalf("got %+v, want only web's calls to a.pi", all)
	}
	return all[0]
}

func want[T any](t *testing.T, what string, got, wanted T) {
	t.Helper()
	if diff := cmp.Diff(wanted, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

const firstAttempts = "retrymesh.first_attempts.callee.a.pi"

func TestTotalsOutliveAProxyAndGaugesDoNot(t *testing.T) {
	withCollector(t, func(t *testing.T, b *bench) {
		one, two := b.connect("web"), b.connect("web")
		one.flush("web", stats{firstAttempts: 3, "cluster.a.pi.upstream_rq_active": 9})
		one.flush("web", stats{firstAttempts: 4, "cluster.a.pi.upstream_rq_active": 2})
		two.flush("web", stats{
			firstAttempts: 1, "cluster.a.pi.upstream_rq_active": 1, "cluster.a.pi.outlier_detection.ejections_active": 1,
			"cluster.a.pi.upstream_rq_5xx": 1, "cluster.a.pi.retry.upstream_rq_5xx": 2,
		})
		want(t, "gauges", b.only().Now, Gauges{Proxies: 2, InFlight: 3, EjectedHosts: 1})
		two.leave()
		want(t, "gauges", b.only().Now, Gauges{Proxies: 1, InFlight: 2})
		want(t, "totals", b.only().Total, Figures{Counts: Counts{FirstAttempts: 8}, ServerErrors: 1})
	})
}

func TestRecentFiguresAge(t *testing.T) {
	withCollector(t, func(t *testing.T, b *bench) {
		p := b.connect("web")
		for i := range 20 {
			p.flush("web", stats{firstAttempts: 50, "retrymesh.retries.callee.a.pi": float64(100 * (i / 14))})
			time.Sleep(slotTime - time.Nanosecond)
			traffic := b.only()
			want(t, "calls a second", math.Round(float64(traffic.Recent.FirstAttempts)/traffic.Span.Seconds()), 10)
			time.Sleep(time.Nanosecond)
		}
		want(t, "recent amplification", b.only().Recent.Amplification(), 3)
		time.Sleep(Window)
		want(t, "recent", b.only().Recent, Figures{})
		want(t, "amplification in all", b.only().Total.Amplification(), 1.6)
	})
}

func TestAProxyReportsOnlyForItsOwnService(t *testing.T) {
	withCollector(t, func(t *testing.T, b *bench) {
		other := b.connect("a.pi")
		other.flush("web", stats{firstAttempts: 100})
		want(t, "code", status.Code(other.err), codes.PermissionDenied)

		later := b.connect("a.pi")
		later.flush("a.pi", nil)
		later.flush("web", stats{firstAttempts: 100})
		want(t, "traffic", len(b.Traffic()), 0)
		want(t, "refusals", b.Refusals(), 1)
	})
}

func TestAFaultyProxySpoilsNothing(t *testing.T) {
	withCollector(t, func(t *testing.T, b *bench) {
		p := b.connect("web")
		for _, value := range []float64{1, -5, math.NaN(), math.Inf(1), math.MaxUint64} {
			p.flush("web", stats{firstAttempts: value, "retrymesh.retries.callee.made-up": 1, "cluster._xds.upstream_rq_active": 1, "cluster.": 1})
		}
		p.flush("web", stats{"retrymesh.stopped_calls.callee.a.pi.outcome.<b>": 1})
		want(t, "totals", b.only().Total, Figures{Counts: Counts{FirstAttempts: 1}})
		for i := range 30 {
			p.flush("web", stats{fmt.Sprint("retrymesh.refused_retries.callee.a.pi.reason.x", strings.Repeat("x", i)): 1})
		}
		want(t, "reasons", len(b.only().Total.RefusedRetries), mostTags)
	})
}

func TestFiguresFollowThePlan(t *testing.T) {
	withCollector(t, func(t *testing.T, b *bench) {
		p := b.connect("web")
		open := stats{firstAttempts: 1, "http.outbound.lua.retrymesh_call.a.pi.breaker_opened_at": 1.8e12}
		p.flush("web", open)
		want(t, "open breakers", b.only().Now.OpenBreakers, 1)

		b.current.Store(planWith(`dependency "a.pi" {}`))
		p.flush("web", open)
		want(t, "open breakers where there is none", b.only().Now.OpenBreakers, 0)
		want(t, "calls across a reload", b.only().Total.FirstAttempts, 2)

		b.current.Store(planWith(""))
		p.flush("web", open)
		want(t, "histories kept", len(b.store.histories), 0)
	})
}

func TestLatencyFromEnvoysOwnBuckets(t *testing.T) {
	bucket := func(bound float64, count uint64) *dto.Bucket {
		return &dto.Bucket{UpperBound: &bound, CumulativeCount: &count}
	}
	h := &dto.Histogram{SampleCount: new(uint64(100)), Bucket: []*dto.Bucket{bucket(5, 0), bucket(10, 80), bucket(25, 100)}}
	l := metric(translate.AppendEncoded(nil, &dto.Metric{Histogram: h})).latency()
	want(t, "p40", l.Quantile(0.4), 8.5)
	want(t, "p90", l.Quantile(0.9), 20)
}

func TestEveryCountIsSummed(t *testing.T) {
	var one, sum Figures
	for field, value := range reflect.ValueOf(&one.Counts).Elem().Fields() {
		if field.Type.Kind() == reflect.Map {
			value.Set(reflect.ValueOf(map[string]int{"tag": 1}))
		} else {
			value.SetInt(1)
		}
	}
	sum.add(&one)
	want(t, "sum", sum, one)
}
