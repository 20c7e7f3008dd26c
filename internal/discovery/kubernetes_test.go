package discovery

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/retrymesh/retrymesh/model"
)

// A real API server cannot be made to expire a watch on cue. The rest is tested against one, in e2e.
func TestServicesShareAWatchThatOutlivesExpiry(t *testing.T) {
	var lists atomic.Int32
	expire, left := make(chan struct{}), make(chan struct{}, 1)
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if r.URL.Query().Get("watch") == "" {
			fmt.Fprintf(w, `{"apiVersion": "discovery.k8s.io/v1", "kind": "EndpointSliceList", "items": [{
				"metadata": {"name": "a", "labels": {"kubernetes.io/service-name": "api"}},
				"ports": [{"port": 80}], "endpoints": [{"addresses": ["192.0.2.%d"]}]}]}`, lists.Add(1))
			return
		}
		w.(http.Flusher).Flush()
		select {
		case <-expire:
			fmt.Fprint(w, `{"type": "ERROR", "object": {"apiVersion": "v1", "kind": "Status", "status": "Failure", "reason": "Expired", "code": 410}}`)
		case <-r.Context().Done():
			left <- struct{}{}
		}
	}))
	defer api.Close()
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	check(t, os.WriteFile(kubeconfig, fmt.Appendf(nil,
		"{current-context: c, contexts: [{name: c, context: {cluster: c}}], clusters: [{name: c, cluster: {server: %q}}]}", api.URL), 0o600))

	var log strings.Builder
	changes := make(chan struct{}, 100)
	m := New(slog.New(slog.NewTextHandler(&log, nil)), kubeconfig, func(string) { changes <- struct{}{} })
	defer m.Close()
	await := func(events chan struct{}, n int) {
		t.Helper()
		for range n {
			select {
			case <-events:
			case <-time.After(30 * time.Second):
				t.Fatalf("gave up waiting, with %+v", m.States())
			}
		}
	}
	var services []*model.Service
	for i := range 20 {
		services = append(services, &model.Service{Name: fmt.Sprint("s", i), Discovery: &model.Discovery{Kind: model.FromKubernetes, Service: "api"}})
	}
	m.Watch(meshOf(services[:10]...))
	await(changes, 10)
	m.Watch(meshOf(services[5:]...))
	await(changes, 10)

	expire <- struct{}{}
	await(changes, 15)
	if hosts, _ := m.Endpoints(services[19]); fmt.Sprint(hosts) != "[192.0.2.2:80]" {
		t.Errorf("got %v, want the hosts of the second list", hosts)
	}
	m.Watch(meshOf())
	await(left, 1)
	if m.Close(); strings.Contains(log.String(), "ERROR") {
		t.Errorf("an expired watch is routine, but the log has:\n%s", &log)
	}
}
