package e2e

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/retrymesh/retrymesh/envoy"
	"github.com/retrymesh/retrymesh/internal/drill/rig"
	"github.com/retrymesh/retrymesh/model"
)

// mesh is one test's control plane, proxies and backends. In its policies,
// @name stands for a free loopback address, the same one each time.
type mesh struct {
	t     testing.TB
	dir   string
	envoy rig.Envoy

	mu        sync.Mutex
	ports     rig.Ports
	addresses map[string]model.Address
	server    *server
}

func newMesh(t testing.TB) *mesh {
	m := &mesh{t: t, dir: t.TempDir(), envoy: rig.Envoy{Binary: envoyBinary, Workers: 1}, addresses: map[string]model.Address{}}
	t.Cleanup(m.ports.Release)
	return m
}

// address refuses connections until something listens on it.
func (m *mesh) address(name string) model.Address {
	m.mu.Lock()
	defer m.mu.Unlock()
	if _, reserved := m.addresses[name]; !reserved {
		m.addresses[name] = must(m.ports.Reserve())
	}
	return m.addresses[name]
}

var placeholder = regexp.MustCompile(`@[\w-]+`)

func (m *mesh) expand(text string) string {
	return placeholder.ReplaceAllStringFunc(text, func(name string) string { return m.address(name[1:]).String() })
}

// write replaces the mesh's policy file, in one step.
func (m *mesh) write(policy string) {
	m.t.Helper()
	draft := filepath.Join(m.dir, ".draft")
	if err := os.WriteFile(draft, []byte(m.expand(policy)), 0o644); err != nil {
		m.t.Fatal(err)
	}
	if err := os.Rename(draft, filepath.Join(m.dir, "policy.hcl")); err != nil {
		m.t.Fatal(err)
	}
}

// serve writes the policy and runs xds serve on it, at @xds and @http.
func (m *mesh) serve(policy string) {
	m.t.Helper()
	m.write(policy)
	m.server = m.startServer(m.dir, "--listen", "@xds", "--http", "@http")
	eventually(m.t, "xds serve to be ready", func() bool {
		if m.server.hasExited() {
			m.t.Fatal("xds serve ended")
		}
		return send(http.DefaultClient, "GET", m.expand("http://@http/readyz"), nil).status == http.StatusOK
	})
}

// webCalling serves a mesh in which web calls api, and returns web's proxy.
// The arguments go inside the dependency block and api's service block.
func (m *mesh) webCalling(dependency, api string) *proxy {
	m.t.Helper()
	m.serve(webAndAPI(dependency, api))
	return m.proxy("web")
}

func webAndAPI(dependency, api string) string {
	if !strings.Contains(api, "endpoints") {
		api += "\n" + `endpoints = ["@api"]`
	}
	return `service "web" {
		proxy { listen = "@web" }
		dependency "api" {
			` + dependency + `
		}
	}
	service "api" {
		` + api + `
	}`
}

// server is a running xds serve.
type server struct {
	command *exec.Cmd
	log     envoy.Output
	exited  chan struct{}
}

func (m *mesh) startServer(args ...string) *server {
	m.t.Helper()
	s := &server{command: exec.Command(xdsBinary, "serve"), exited: make(chan struct{})}
	for _, arg := range args {
		s.command.Args = append(s.command.Args, m.expand(arg))
	}
	s.command.Stderr = &s.log
	if err := s.command.Start(); err != nil {
		m.t.Fatal(err)
	}
	go func() {
		_ = s.command.Wait()
		close(s.exited)
	}()
	m.t.Cleanup(func() {
		_ = s.command.Process.Kill()
		<-s.exited
		if m.t.Failed() {
			m.t.Logf("xds serve's log:\n%s", &s.log)
		}
	})
	return s
}

func (s *server) hasExited() bool {
	select {
	case <-s.exited:
		return true
	default:
		return false
	}
}

// awaitLog waits until a log has some text.
func awaitLog(t testing.TB, log *envoy.Output, text string) {
	t.Helper()
	eventually(t, "a log to say "+text, func() bool { return strings.Contains(log.String(), text) })
}
