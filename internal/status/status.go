// Package status is the control plane's read-only HTTP port: the page, its
// JSON, the metrics and the probes.
package status

import (
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/retrymesh/retrymesh/internal/ads"
	"github.com/retrymesh/retrymesh/internal/control"
	"github.com/retrymesh/retrymesh/internal/discovery"
	"github.com/retrymesh/retrymesh/internal/telemetry"
)

// Sources are the parts of a running control plane. Each is asked anew for every request.
type Sources struct {
	Control        func() control.State
	Proxies        func() []ads.Proxy
	Totals         func() ads.Totals
	Discovery      func() []discovery.State
	Traffic        func() []telemetry.Traffic
	RefusedFigures func() uint64
}

// Handler serves the whole port. It answers GET and HEAD only.
func (s Sources) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", s.servePage)
	mux.Handle("GET /page.css", http.FileServerFS(assets))
	mux.Handle("GET /page.js", http.FileServerFS(assets))
	mux.Handle("GET /metrics", s.metrics())
	mux.HandleFunc("GET "+reportPath, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(s.report(s.Control())) // fails only if the client has left
	})
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if state := s.Control(); !state.Ready {
			http.Error(w, whyNotReady(state.Plan != nil), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		// The page shows text that proxies wrote. Its graph has a style element of its own.
		w.Header().Set("Content-Security-Policy",
			"default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; connect-src 'self'; img-src data:; form-action 'self'; base-uri 'none'")
		mux.ServeHTTP(w, r)
	})
}

func whyNotReady(hasPolicy bool) string {
	if hasPolicy {
		return "discovery has not loaded"
	}
	return "no policy is loaded"
}
