package status

import (
	"bytes"
	"embed"
	"html/template"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/retrymesh/retrymesh/internal/diagram"
	"github.com/retrymesh/retrymesh/internal/discovery"
	"github.com/retrymesh/retrymesh/internal/telemetry"
	"github.com/retrymesh/retrymesh/model"
)

//go:embed page.html page.css page.js
var assets embed.FS

var pageTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page.html").Funcs(template.FuncMap{"between": between}).ParseFS(assets, "page.html"))
})

// However large the mesh, the page stays small: its tables keep their worst
// rows, and a graph too dense to read gives way to one service's.
const (
	mostRows      = 100
	mostDrawn     = 250 // services and dependencies together
	mostSuggested = 2000
)

type page struct {
	*Report
	Focus    string // the service asked for, if any
	Unknown  bool   // the policy has no such service
	Services []*model.Service
	Window   float64

	Graph   template.HTML
	DrawnOf string // the service drawn in place of a mesh that is too large

	Dependencies table[*dependency]
	ProxyRows    table[Proxy]
	Sources      table[discovery.State]
}

type table[T any] struct {
	Rows  []T
	Total int
}

func firstRows[T any](rows []T) table[T] { return table[T]{rows[:min(len(rows), mostRows)], len(rows)} }

func (s Sources) servePage(w http.ResponseWriter, r *http.Request) {
	p := s.page(strings.TrimSpace(r.URL.Query().Get("service")))
	var text bytes.Buffer
	if err := pageTemplate().Execute(&text, p); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	if p.Unknown {
		w.WriteHeader(http.StatusNotFound)
	}
	_, _ = text.WriteTo(w) // fails only if the client has left
}

func (s Sources) page(focus string) *page {
	state := s.Control()
	p := &page{Report: s.report(state), Focus: focus, Window: telemetry.Window.Seconds()}
	elsewhere := func(service string) bool { return focus != "" && service != focus }
	p.ProxyRows = firstRows(slices.DeleteFunc(slices.Clone(p.Proxies), func(proxy Proxy) bool { return elsewhere(proxy.Service) }))
	p.Sources = firstRows(slices.DeleteFunc(slices.Clone(p.Discovery), func(d discovery.State) bool { return elsewhere(d.Service) }))
	plan := state.Plan
	if plan == nil {
		return p
	}
	p.Services = plan.Mesh.Services[:min(len(plan.Mesh.Services), mostSuggested)]
	if p.Unknown = focus != "" && plan.Caller(focus) == nil; p.Unknown {
		return p
	}
	rows := dependencies(plan, s.Traffic(), state.Suspended, focus)
	p.Dependencies = firstRows(rows)
	if p.Graph = draw(plan, focus); p.Graph == "" && focus == "" && len(rows) > 0 && rows[0].Level != fine {
		p.DrawnOf = rows[0].Caller
		p.Graph = draw(plan, p.DrawnOf)
	}
	return p
}

// draw returns nothing if the picture would be too large.
func draw(plan *model.Plan, focus string) template.HTML {
	size := 0
	for link := range plan.Links() {
		if focus == "" {
			size++
		} else if link.Caller.Name == focus || link.Callee.Name == focus {
			size += 2 // with the service at its other end
		}
	}
	if focus == "" {
		size += len(plan.Callers)
	}
	var svg strings.Builder
	if size > mostDrawn || diagram.SVG(&svg, diagram.New(plan, plan.Mesh.Service(focus))) != nil {
		return ""
	}
	return template.HTML(svg.String()) // diagram escapes every name
}
