package main

import (
	"context"
	"log/slog"
	"net"
	"sync"
	"testing"

	"github.com/retrymesh/retrymesh/internal/ads"
	"github.com/retrymesh/retrymesh/internal/control"
	"github.com/retrymesh/retrymesh/internal/load"
	"github.com/retrymesh/retrymesh/internal/meshgen"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func serveInProcess(t *testing.T, m *mesh) (*ads.Server, string) {
	quiet := slog.New(slog.DiscardHandler)
	server := ads.NewServer(quiet)
	loop := must(control.New(control.Options{Policy: load.Options{Paths: []string{m.folder}}}, server, quiet))
	listener, grpcServer := must(net.Listen("tcp", "127.0.0.1:0")), server.GRPC()
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { _ = grpcServer.Serve(listener) })
	running.Go(func() { loop.Run(ctx, nil) })
	t.Cleanup(func() {
		cancel()
		grpcServer.Stop()
		running.Wait()
	})
	return server, listener.Addr().String()
}

// A stray response is counted against its own edit or a later one, since the last reaches every stream.
func TestEachChangeSendsNoMoreThanItMust(t *testing.T) {
	const services, proxies, dependencies = 50, 100, 5
	m := must(writeMesh(t.TempDir(), meshgen.Cyclic(services)))
	server, address := serveInProcess(t, m)
	f, err := connect(t.Context(), address, &sample{}, services, proxies)
	defer f.close()
	if err != nil {
		t.Fatal(err)
	}
	responses := 0
	translations := 0
	want := func(what string, translated, streams, responsesEach, resourcesEach, mostBytesEach int) {
		t.Helper()
		h := f.take()
		translations += translated
		responses += streams * responsesEach
		if len(h.streams) != streams || h.resources != streams*resourcesEach || h.bytes > streams*mostBytesEach {
			t.Errorf("%s: %d streams got %d resources in %d bytes, want %d, %d and at most %d",
				what, len(h.streams), h.resources, h.bytes, streams, streams*resourcesEach, streams*mostBytesEach)
		}
		if totals := server.Totals(); int(totals.Responses) != responses || int(totals.Translations) > translations {
			t.Errorf("%s: %d responses and %d translations so far, want %d and at most %d", what, totals.Responses, totals.Translations, responses, translations)
		}
	}
	want("connecting", services, proxies, 4, 2*dependencies+2, 45_000)
	for turn, c := range []struct {
		name                           string
		edit                           edit
		translated, streams, mostBytes int
	}{
		{"one route", m.oneRoute(), 1 + dependencies, proxiesPerService, 10_000},
		{"one listed endpoint", m.oneListedEndpoint(), 1 + dependencies, dependencies * proxiesPerService, 250},
		{"one discovered endpoint", m.oneDiscoveredEndpoint(), 0, dependencies * proxiesPerService, 250},
		{"every file", m.everyFile(), services, proxies, 10_000},
	} {
		must(f.apply(c.edit, turn+1))
		want(c.name, c.translated, c.streams, 1, 1, c.mostBytes)
	}
}
