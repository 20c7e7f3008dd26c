package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"time"

	discoveryv3 "github.com/envoyproxy/go-control-plane/envoy/service/discovery/v3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/retrymesh/retrymesh/internal/meshgen"
	"github.com/retrymesh/retrymesh/internal/wire"
)

const (
	// arrivingAtOnce keeps a large fleet within the kernel's queue of new connections.
	arrivingAtOnce = 2000
	// proxiesPerAddress keeps the kernel's search for a free port short.
	proxiesPerAddress = 5000
	// envoyWindow is Envoy's flow-control window.
	envoyWindow = 16 << 20
)

// fleet is simulated proxies.
type fleet struct {
	sample  *sample
	proxies []*proxy
	ctx     context.Context // ends at the first failure
	cancel  context.CancelCauseFunc
	running sync.WaitGroup
	refused atomic.Int64 // proxies whose figures were

	mu       sync.Mutex
	heard    heard
	awaited  map[*proxy]bool
	complete chan struct{}
}

// heard is what the proxies were sent over some time.
type heard struct {
	streams          map[*proxy]bool
	resources, bytes int
	last             time.Time // when the last of it was acknowledged
}

// connect returns once n proxies, shared among the services, have each acknowledged a config. Close the fleet even if it fails.
func connect(ctx context.Context, address string, s *sample, services, n int) (*fleet, error) {
	f := &fleet{sample: s}
	f.ctx, f.cancel = context.WithCancelCause(ctx)
	f.take()
	defer f.limit("the proxies to connect").Stop()
	arriving := make(chan struct{}, arrivingAtOnce)
	var unready sync.WaitGroup
	for i := range n {
		conn, err := dial(address, i)
		if err != nil {
			return f, err
		}
		p := &proxy{fleet: f, service: meshgen.Name(i % services), id: fmt.Sprint("proxy-", i), conn: conn}
		f.proxies = append(f.proxies, p)
		arriving <- struct{}{}
		unready.Add(1)
		ready := sync.OnceFunc(func() { <-arriving; unready.Done() })
		f.running.Go(func() {
			defer ready()
			f.cancel(fmt.Errorf("%s of %s: %w", p.id, p.service, p.follow(f.ctx, ready)))
		})
	}
	unready.Wait()
	return f, context.Cause(f.ctx)
}

func dial(address string, i int) (*grpc.ClientConn, error) {
	var dialer net.Dialer
	if i >= proxiesPerAddress {
		dialer.LocalAddr = &net.TCPAddr{IP: net.IPv4(127, 0, 0, byte(1+i/proxiesPerAddress))}
	}
	return grpc.NewClient("passthrough:///"+address, grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return dialer.DialContext(ctx, "tcp", address) }),
		grpc.WithStaticStreamWindowSize(envoyWindow), grpc.WithStaticConnWindowSize(envoyWindow), grpc.WithDisableRetry(),
		grpc.WithDefaultCallOptions(grpc.ForceCodecV2(wire.Codec), grpc.MaxCallRecvMsgSize(1<<30)))
}

func (f *fleet) limit(what string) *time.Timer {
	return time.AfterFunc(patience, func() { f.cancel(errors.New("gave up waiting for " + what)) })
}

func (f *fleet) close() {
	f.cancel(nil)
	for _, p := range f.proxies {
		_ = p.conn.Close()
	}
	f.running.Wait()
}

func (f *fleet) note(p *proxy, response *discoveryv3.DiscoveryResponse, size int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.heard.streams[p], f.heard.last = true, time.Now()
	f.heard.resources += len(response.Resources)
	f.heard.bytes += size
	if f.awaited[p] {
		if delete(f.awaited, p); len(f.awaited) == 0 {
			close(f.complete)
		}
	}
}

// take returns what has been heard since it was last called.
func (f *fleet) take() (h heard) {
	f.mu.Lock()
	defer f.mu.Unlock()
	h, f.heard = f.heard, heard{streams: map[*proxy]bool{}}
	return h
}

// apply makes an edit, and waits until each proxy that it concerns has acknowledged a response. It returns when the writing began.
func (f *fleet) apply(e edit, turn int) (began time.Time, err error) {
	awaited, complete := map[*proxy]bool{}, make(chan struct{})
	for _, p := range f.proxies {
		if e.concerns(p) {
			awaited[p] = true
		}
	}
	f.mu.Lock()
	f.awaited, f.complete = awaited, complete
	f.mu.Unlock()
	defer f.limit("an edit to arrive").Stop()
	began = time.Now()
	if err := e.make(turn); err != nil {
		return began, err
	}
	select {
	case <-complete:
	case <-f.ctx.Done():
	}
	return began, context.Cause(f.ctx)
}

// report has every proxy push figures from now on, evenly spread over the interval. It returns the bytes in an interval.
func (f *fleet) report() (bytes int) {
	figures := map[string][]byte{}
	for i, p := range f.proxies {
		flush := wire.Parts{f.sample.ownFigures}
		for _, callee := range p.callees() {
			if figures[callee] == nil {
				figures[callee] = f.sample.figuresOf(callee)
			}
			flush = append(flush, figures[callee])
		}
		bytes += flush.Len()
		f.running.Go(func() {
			pause(f.ctx, flushInterval*time.Duration(i)/time.Duration(len(f.proxies)))
			p.report(f.ctx, flush)
		})
	}
	return bytes
}
