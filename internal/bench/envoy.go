package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/retrymesh/retrymesh/envoy"
	"github.com/retrymesh/retrymesh/internal/drill/rig"
	"github.com/retrymesh/retrymesh/model"
)

// realProxy is an Envoy, a client that calls through it, and a backend that answers with the timeout it was told.
type realProxy struct {
	*rig.Proxy
	ports    rig.Ports
	outbound model.Address
	backend  *httptest.Server
	client   http.Client
}

func startEnvoy(service string, xds model.Address, flushEvery time.Duration) (*realProxy, error) {
	p := &realProxy{}
	binary, err := envoy.Find()
	addresses, portErr := reserve(&p.ports, 2)
	if err = errors.Join(err, portErr); err == nil {
		bootstrap := envoy.Bootstrap(envoy.Options{Service: service, NodeID: "real", Admin: addresses[0], XDS: xds})
		bootstrap.StatsFlushInterval = durationpb.New(flushEvery)
		p.Proxy, err = rig.Envoy{Binary: binary}.Start(bootstrap)
	}
	if err != nil {
		p.ports.Release()
		return nil, err
	}
	p.outbound = addresses[1]
	p.client = http.Client{Timeout: patience, Transport: &http.Transport{Proxy: http.ProxyURL(&url.URL{Scheme: "http", Host: p.outbound.String()})}}
	p.backend = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, r.Header.Get("retrymesh-timeout"))
	}))
	return p, nil
}

func reserve(ports *rig.Ports, n int) (addresses []model.Address, err error) {
	addresses = make([]model.Address, n)
	for i := 0; i < n && err == nil; i++ {
		addresses[i], err = ports.Reserve()
	}
	return addresses, err
}

func (p *realProxy) stop() {
	p.Stop()
	p.backend.Close()
	p.ports.Release()
}

// timeoutOfCall is in milliseconds.
func (p *realProxy) timeoutOfCall(callee string) (int, error) {
	response, err := p.client.Get("http://" + callee + "/items/1")
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(string(body))
}

const probePolicy = `service "probe" {
  proxy { listen = %q }
  dependency "probed" {
    timeout = "%dms"
    retry { attempts = 1 }
  }
}
service "probed" { endpoints = [%q] }
`

// editUnderEnvoy adds two services to the mesh, and times edits from saving the file until a request shows the new timeout.
func (b *bench) editUnderEnvoy(ctx context.Context, m *mesh, xds model.Address) error {
	const edits, firstTimeout = 15, 1000
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	proxy, err := startEnvoy("probe", xds, flushInterval)
	if err != nil {
		return err
	}
	defer proxy.stop()
	save := func(timeout int) error {
		draft, text := filepath.Join(m.folder, ".draft"), fmt.Appendf(nil, probePolicy, proxy.outbound, timeout, proxy.backend.Listener.Addr())
		return errors.Join(os.WriteFile(draft, text, 0o644), os.Rename(draft, filepath.Join(m.folder, "probe.hcl")))
	}
	if err := errors.Join(save(firstTimeout), proxy.WaitReady(ctx)); err != nil {
		return err
	}
	for timeout := firstTimeout + 1; timeout <= firstTimeout+edits; timeout++ {
		pause(ctx, afterwards)
		began := time.Now()
		err := save(timeout)
		for told := 0; err == nil && told != timeout; err = errors.Join(err, ctx.Err()) {
			pause(ctx, time.Millisecond)
			told, err = proxy.timeoutOfCall("probed")
		}
		if err != nil {
			return err
		}
		b.table.time("an edit in effect on a real Envoy, debounce included", time.Since(began))
	}
	return nil
}
