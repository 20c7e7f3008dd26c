package rig

import (
	"context"
	"errors"
	"fmt"
	"strings"

	bootstrapv3 "github.com/envoyproxy/go-control-plane/envoy/config/bootstrap/v3"

	"github.com/retrymesh/retrymesh/envoy"
	"github.com/retrymesh/retrymesh/internal/telemetry"
	"github.com/retrymesh/retrymesh/model"
)

// Envoy says which Envoy to run, and how.
type Envoy struct {
	Binary  string
	Workers int
}

// Proxy is one service's running Envoy.
type Proxy struct {
	*envoy.Process
}

// Start runs an Envoy on a bootstrap that has an admin address. It does not wait for it to be ready.
func (e Envoy) Start(bootstrap *bootstrapv3.Bootstrap) (*Proxy, error) {
	config, err := envoy.YAML(bootstrap)
	if err != nil {
		return nil, err
	}
	admin := bootstrap.GetAdmin().GetAddress().GetSocketAddress()
	process, err := envoy.Start(envoy.Command{
		Binary: e.Binary, Workers: e.Workers, Config: config,
		Admin: model.Address{Host: admin.GetAddress(), Port: uint16(admin.GetPortValue())},
	})
	if err != nil {
		return nil, err
	}
	return &Proxy{process}, nil
}

// Counts returns the proxy's own figures, by callee. A call is counted just after its response has been sent.
func (p *Proxy) Counts(ctx context.Context) (map[string]telemetry.Counts, error) {
	stats, err := p.Stats(ctx)
	return telemetry.ByCallee(stats), err
}

// CheckScripts returns an error if any script has failed since the proxy started.
func (p *Proxy) CheckScripts(ctx context.Context) error {
	stats, err := p.Stats(ctx)
	if err != nil {
		return err
	}
	for name, value := range stats {
		if strings.Contains(name, "lua.") && strings.HasSuffix(name, ".errors") && value > 0 {
			return fmt.Errorf("%s is %d", name, value)
		}
	}
	if strings.Contains(p.Log.String(), "script error") { // one that the script caught itself
		return errors.New("a script reported an error")
	}
	return nil
}
