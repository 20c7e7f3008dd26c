package e2e

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	bootstrapv3 "github.com/envoyproxy/go-control-plane/envoy/config/bootstrap/v3"
	"google.golang.org/protobuf/encoding/protojson"
	"sigs.k8s.io/yaml"
)

// start runs xds serve on the mesh's folder, at @xds and @http, and waits until it listens.
func (m *mesh) start(flags ...string) {
	m.t.Helper()
	m.server = m.startServer(append([]string{m.dir, "--listen", "@xds", "--http", "@http"}, flags...)...)
	awaitLog(m.t, &m.server.log, "policy loaded")
}

func (m *mesh) probe(path string) int {
	return send(http.DefaultClient, "GET", m.expand("http://@http")+path, nil).status
}

// signal sends a signal to the server.
func (s *server) signal(t testing.TB, signal os.Signal) {
	t.Helper()
	if err := s.command.Process.Signal(signal); err != nil {
		t.Fatal(err)
	}
}

func (s *server) exitCode(t testing.TB) int {
	t.Helper()
	eventually(t, "xds serve to end", s.hasExited)
	return s.command.ProcessState.ExitCode()
}

func (s *server) logged(text string) int { return strings.Count(s.log.String(), text) }

// bootstrapFrom runs xds bootstrap.
func (m *mesh) bootstrapFrom(flags ...string) *bootstrapv3.Bootstrap {
	m.t.Helper()
	command := exec.Command(xdsBinary, "bootstrap", "--admin", must(m.ports.Reserve()).String())
	for _, flag := range flags {
		command.Args = append(command.Args, m.expand(flag))
	}
	command.Stderr = os.Stderr
	var bootstrap bootstrapv3.Bootstrap
	if err := protojson.Unmarshal(must(yaml.YAMLToJSON(must(command.Output()))), &bootstrap); err != nil {
		m.t.Fatal(err)
	}
	return &bootstrap
}

// replace writes a file in one step.
func replace(t testing.TB, path, text string) {
	t.Helper()
	draft := filepath.Join(filepath.Dir(path), ".new-"+filepath.Base(path))
	if err := os.WriteFile(draft, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Rename(draft, path); err != nil {
		t.Fatal(err)
	}
}

// traffic is calls made one after another in a few lanes.
type traffic struct {
	calls atomic.Int64
	stop  func()
}

// steadily makes calls until it is stopped or the test ends.
func steadily(t testing.TB, lanes int, call func(id string)) *traffic {
	var (
		load    traffic
		stopped atomic.Bool
		group   sync.WaitGroup
	)
	for lane := range lanes {
		group.Go(func() {
			for i := 0; !stopped.Load(); i++ {
				call(fmt.Sprintf("%d-%d", lane, i))
				load.calls.Add(1)
				time.Sleep(10 * time.Millisecond)
			}
		})
	}
	load.stop = func() {
		stopped.Store(true)
		group.Wait()
	}
	t.Cleanup(load.stop)
	return &load
}

// neverFailing is steady traffic to api, in which any failed request fails the test.
func (p *proxy) neverFailing() *traffic {
	var first sync.Once
	load := steadily(p.t, 3, func(string) {
		if r := p.get("http://api/"); r.status != http.StatusOK {
			first.Do(func() { p.t.Errorf("a request failed: %d %s", r.status, r.body) })
		}
	})
	p.t.Cleanup(func() { p.t.Logf("%d requests were made", load.calls.Load()) })
	load.goesOn(p.t)
	return load
}

// goesOn waits for some more calls to end.
func (load *traffic) goesOn(t testing.TB) {
	t.Helper()
	enough := load.calls.Load() + 20
	eventually(t, "more calls", func() bool { return load.calls.Load() >= enough })
}

// awaitAttempts waits until a call to a backend that fails reaches it n times.
func (p *proxy) awaitAttempts(url string, failing *backend, n int) {
	p.t.Helper()
	eventually(p.t, fmt.Sprint("a call to make ", n, " attempts"), func() bool {
		failing.take()
		p.get(url)
		return len(failing.take()) == n
	})
}

// awaitTimeout waits until calls to api are told that they have ms milliseconds.
func (p *proxy) awaitTimeout(ms int) {
	p.t.Helper()
	eventually(p.t, fmt.Sprint("a timeout of ", ms), func() bool { return p.get("http://api/").body == fmt.Sprint(ms) })
}

// echoTimeout is the backend that awaitTimeout needs.
func echoTimeout(w http.ResponseWriter, r *http.Request) {
	_, _ = w.Write([]byte(r.Header.Get("retrymesh-timeout")))
}
