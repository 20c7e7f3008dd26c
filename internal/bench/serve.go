package main

import (
	"context"
	"errors"
	"fmt"
	"syscall"
	"time"

	"github.com/retrymesh/retrymesh/internal/drill/rig"
	"github.com/retrymesh/retrymesh/internal/status"
)

const (
	proxiesPerService = 2
	spareFiles        = 200 // of the open-file limit, for what is not a connection
	// rest lets one piece of work end before the next is measured.
	rest = 3 * time.Second
)

// trial is a server with a fleet connected to it.
type trial struct {
	*process
	*fleet
	connecting cost
	http       string // the address of xds's status
}

// serve starts each server in turn. If it is to go on, it then edits the mesh under xds and lets it idle.
func (b *bench) serve(ctx context.Context, m *mesh, goOn bool) (err error) {
	var ports rig.Ports
	defer ports.Release()
	addresses, err := reserve(&ports, 4)
	if err != nil {
		return err
	}
	var baselines [2]cost
	for i, args := range [][]string{{"idle", addresses[0].String()}, {"snapshots", addresses[1].String(), m.folder}} {
		s, err := b.open(ctx, m, args[1], "listening", b.self, args...)
		if err != nil {
			return err
		}
		baselines[i] = s.connecting
		s.end()
	}
	xds, http := addresses[2].String(), addresses[3].String()
	s, err := b.open(ctx, m, xds, "policy loaded", b.xds, "serve", m.folder, "--listen", xds, "--http", http)
	if err != nil {
		return err
	}
	defer func() {
		if s.end(); err != nil {
			err = errors.Join(err, s.failure())
		}
	}()
	s.http = http
	b.compare(s, baselines[0], baselines[1])
	if _, err := s.landed(); err != nil || !goOn {
		return err
	}
	if err := b.edits(s, m); err != nil {
		return err
	}
	if err := b.idle(s); err != nil {
		return err
	}
	return b.editUnderEnvoy(ctx, m, addresses[2])
}

// open starts a server, and connects the fleet once its log says that it is ready.
func (b *bench) open(ctx context.Context, m *mesh, address, ready, program string, args ...string) (s *trial, err error) {
	var files syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files); err != nil {
		return nil, err
	}
	s = &trial{}
	if s.process, err = start(ctx, program, args...); err != nil {
		return nil, err
	}
	if err := s.awaitLog(ready); err != nil {
		s.stop()
		return nil, err
	}
	began := time.Now()
	s.fleet, err = connect(ctx, address, b.sample, m.services, int(min(uint64(proxiesPerService*m.services), files.Cur-spareFiles)))
	if s.connecting = (cost{time.Since(began), s.memory(resident)}); err != nil {
		s.end()
		return nil, err
	}
	return s, nil
}

func (s *trial) end() {
	s.stop()
	s.close()
}

func (b *bench) compare(s *trial, idle, snapshots cost) {
	t, ours := &b.table, s.connecting
	t.count("proxies", len(s.proxies))
	t.count("bytes in a Node", len(b.sample.node))
	t.count("bytes of config for a proxy", s.take().bytes/len(s.proxies))
	t.time("connected", ours.time)
	t.time("connected, idle streams", idle.time)
	t.time("connected, SnapshotCache", snapshots.time)
	t.ratio("connected, over idle streams", float64(ours.time), float64(idle.time))
	t.ratio("connected, over SnapshotCache", float64(ours.time), float64(snapshots.time))
	t.memory("memory then", ours.memory)
	t.memory("memory then, idle streams", idle.memory)
	t.memory("memory then, SnapshotCache", snapshots.memory)
	t.ratio("memory then, over idle streams", float64(ours.memory), float64(idle.memory))
}

// landed has the server confirm that every proxy has accepted everything.
func (s *trial) landed() (*status.Report, error) {
	for deadline := time.Now().Add(patience); ; pause(s.ctx, 100*time.Millisecond) {
		report, err := status.Fetch(s.ctx, s.http)
		if err != nil || report.Landed && len(report.Proxies) == len(s.proxies) {
			return report, err
		}
		if time.Now().After(deadline) {
			return nil, fmt.Errorf("xds says: %s", report.Summary)
		}
	}
}

func (b *bench) idle(s *trial) error {
	const flushes = 4
	bytes := s.report()
	pause(s.ctx, flushInterval+rest) // the first flush has the Node too
	began, before := time.Now(), s.cpu()
	pause(s.ctx, flushes*flushInterval)
	b.table.ratio("idle with figures, % of a core", 100*float64(s.cpu()-before), float64(time.Since(began)))
	b.table.memory("idle with figures, memory", s.memory(resident))
	b.table.count("idle with figures, bytes in a flush", bytes/len(s.proxies))
	b.table.count("idle with figures, proxies refused", int(s.refused.Load()))
	return context.Cause(s.ctx)
}
