package e2e

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"runtime"
	"sync"
	"syscall"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/retrymesh/retrymesh/internal/ads"
	"github.com/retrymesh/retrymesh/internal/control"
	"github.com/retrymesh/retrymesh/internal/load"
)

// tapped is a listener that hands over each connection that it accepts.
type tapped struct {
	net.Listener
	accepted chan net.Conn
}

func (l tapped) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err == nil {
		l.accepted <- conn
	}
	return conn, err
}

// The control plane runs in this process, alone, so that its goroutines and heap
// can be counted and the race detector sees it.
func TestReconnectsAndReloadsLeakNothing(t *testing.T) {
	m := newMesh(t)
	api := m.backend("api", answer(200))
	m.write(chain("nearest", "5s") + "\n" + webAndAPI("", ""))
	log := slog.New(slog.DiscardHandler)
	server, hangups := ads.NewServer(log), make(chan os.Signal)
	loop := must(control.New(control.Options{Policy: load.Options{Paths: []string{m.dir}}}, server, log))
	listener := tapped{must(net.Listen("tcp", m.address("xds").String())), make(chan net.Conn, 16)}
	ctx, stop := context.WithCancel(t.Context())
	grpcServer := server.GRPC()
	var running sync.WaitGroup
	running.Go(func() { loop.Run(ctx, hangups) })
	running.Go(func() { _ = grpcServer.Serve(listener) })
	defer running.Wait()
	defer grpcServer.Stop()
	defer stop()

	bootstrap := m.bootstrap("web")
	backoff := bootstrap.DynamicResources.AdsConfig.GrpcServices[0].GetEnvoyGrpc().RetryPolicy.RetryBackOff
	backoff.BaseInterval, backoff.MaxInterval = durationpb.New(2*time.Millisecond), durationpb.New(2*time.Millisecond)
	bootstrap.StatsSinks = nil
	m.launch(bootstrap).ready().neverFailing()
	// Envoy warns of each lost stream, and its log is kept on this heap.
	admin := bootstrap.Admin.Address.GetSocketAddress()
	send(http.DefaultClient, "POST", fmt.Sprintf("http://%s:%d/logging?level=error", admin.Address, admin.GetPortValue()), nil).want(t, 200, "")

	var last ads.Proxy
	awaitSync := func(changed func(ads.Proxy) bool) {
		eventually(t, "the proxy to be in sync", func() bool {
			proxies := server.Proxies()
			if len(proxies) != 1 || proxies[0].State != ads.InSync || !changed(proxies[0]) {
				return false
			}
			last = proxies[0]
			return true
		})
	}
	awaitSync(func(ads.Proxy) bool { return true })
	round := 0
	churn := func(times int) (goroutines int, heap int64) {
		for range times {
			round++
			owner := []string{"nearest", "outermost"}[round%2]
			m.write(chain(owner, "5s") + "\n" + webAndAPI(fmt.Sprintf(`timeout = "%dms"`, 20000+round), ""))
			hangups <- syscall.SIGHUP
			(<-listener.accepted).Close() // so the two race
			awaitSync(func(p ads.Proxy) bool { return p.Accepted != last.Accepted && p.ConnectedAt.After(last.ConnectedAt) })
		}
		goroutines, heap = 1<<30, 1<<60
		for range 10 { // the least of several, since calls come and go
			api.take()
			runtime.GC()
			var memory runtime.MemStats
			runtime.ReadMemStats(&memory)
			goroutines, heap = min(goroutines, runtime.NumGoroutine()), min(heap, int64(memory.HeapAlloc))
		}
		return goroutines, heap
	}

	goroutinesBefore, heapBefore := churn(50)
	goroutines, heap := churn(1000)
	t.Logf("goroutines: %d, then %d; heap: %d KiB, then %d KiB", goroutinesBefore, goroutines, heapBefore>>10, heap>>10)
	if goroutines > goroutinesBefore+20 || heap > heapBefore+256<<10 {
		t.Error("they grew")
	}
}
