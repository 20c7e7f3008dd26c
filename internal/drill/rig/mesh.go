package rig

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"time"

	"google.golang.org/grpc"

	"github.com/retrymesh/retrymesh/envoy"
	"github.com/retrymesh/retrymesh/internal/ads"
	"github.com/retrymesh/retrymesh/internal/overlay"
	"github.com/retrymesh/retrymesh/internal/telemetry"
	"github.com/retrymesh/retrymesh/model"
)

const startLimit = time.Minute

// Mesh is a control plane and its proxies, one for each replica. Set the exported fields, then call Start.
type Mesh struct {
	Envoy   Envoy
	Ports   *Ports
	Plan    *model.Plan // as the policy has it: proxies are served only a readdressed one
	Layout  Layout
	Proxied []string    // the services whose proxies run
	Died    func(error) // is called when a proxy ends, also by Stop

	proxies map[string][]*Proxy
	planes  []controlPlane // by replica, since each is told to listen elsewhere
}

type controlPlane struct {
	server  *grpc.Server
	address model.Address
}

// Start returns when every proxy is ready. Call Stop even if it fails.
func (m *Mesh) Start(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, startLimit, errors.New("a minute has passed"))
	defer cancel()
	m.proxies = map[string][]*Proxy{}
	for _, service := range m.Proxied {
		if err := m.launch(ctx, service); err != nil {
			return err
		}
	}
	for _, service := range m.Proxied {
		if err := m.each(service, func(p *Proxy) error { return p.waitUsable(ctx) }); err != nil {
			return err
		}
	}
	return nil
}

func (m *Mesh) launch(ctx context.Context, service string) error {
	if _, begun := m.proxies[service]; begun {
		return nil
	}
	m.proxies[service] = nil
	// A host that fails its first health check gets no traffic for a whole interval.
	for _, link := range m.Plan.Caller(service).Links {
		if callee := link.Callee; callee.HealthCheck != nil && slices.Contains(m.Proxied, callee.Name) && callee.Proxy.Inbound != nil {
			if err := m.launch(ctx, callee.Name); err != nil {
				return err
			}
			if err := m.each(callee.Name, func(p *Proxy) error { return p.WaitReady(ctx) }); err != nil {
				return err
			}
		}
	}
	for replica := range m.Layout[service] {
		if err := m.launchReplica(service, replica); err != nil {
			return err
		}
	}
	return nil
}

func (m *Mesh) launchReplica(service string, replica int) error {
	if replica == len(m.planes) {
		if err := m.addControlPlane(); err != nil {
			return err
		}
	}
	admin, err := m.Ports.Reserve()
	if err != nil {
		return err
	}
	proxy, err := m.Envoy.Start(envoy.Bootstrap(envoy.Options{
		Service: service, NodeID: fmt.Sprint(service, "-", replica), Admin: admin, XDS: m.planes[replica].address,
	}))
	if err != nil {
		return err
	}
	m.proxies[service] = append(m.proxies[service], proxy)
	go func() {
		<-proxy.Exited()
		m.Died(ofProxy(service, proxy.Err()))
	}()
	return nil
}

func (m *Mesh) addControlPlane() error {
	address, err := m.Ports.Reserve()
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", address.String())
	if err != nil {
		return err
	}
	server := ads.NewServer(slog.New(slog.DiscardHandler))
	server.SetPlan(overlay.Readdressed(m.Plan, m.Layout.replica(len(m.planes))))
	plane := controlPlane{server.GRPC(), address}
	go func() { _ = plane.server.Serve(listener) }()
	m.planes = append(m.planes, plane)
	return nil
}

func (m *Mesh) each(service string, do func(*Proxy) error) error {
	for _, proxy := range m.proxies[service] {
		if err := do(proxy); err != nil {
			return ofProxy(service, err)
		}
	}
	return nil
}

func ofProxy(service string, err error) error { return fmt.Errorf("the proxy of %s: %w", service, err) }

// Counts returns the figures of each of a service's proxies, by callee.
func (m *Mesh) Counts(ctx context.Context, service string) (all []map[string]telemetry.Counts, err error) {
	err = m.each(service, func(p *Proxy) error {
		counts, err := p.Counts(ctx)
		all = append(all, counts)
		return err
	})
	return all, err
}

// CheckScripts returns an error if a script has failed in any proxy.
func (m *Mesh) CheckScripts(ctx context.Context) (err error) {
	for _, service := range m.Proxied {
		err = errors.Join(err, m.each(service, func(p *Proxy) error { return p.CheckScripts(ctx) }))
	}
	return err
}

// Stop ends the proxies and waits for them.
func (m *Mesh) Stop() {
	for _, proxies := range m.proxies {
		for _, proxy := range proxies {
			proxy.Stop()
		}
	}
	for _, plane := range m.planes {
		plane.server.Stop()
	}
}
