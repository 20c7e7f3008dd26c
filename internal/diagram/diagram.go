// Package diagram draws a plan's call graph with its owners, a file for each format.
package diagram

import (
	"fmt"
	"slices"
	"strings"

	"github.com/retrymesh/retrymesh/internal/describe"
	"github.com/retrymesh/retrymesh/model"
)

// Graph is the part of a plan that is drawn.
type Graph struct {
	services []*model.Service
	edges    []edge
	focus    *model.Service
}

// edge is a dependency between two services, which it knows by index.
type edge struct {
	*model.Link
	from, to int
}

// New selects a whole plan or, if focus is not nil, the calls that one service makes and receives.
func New(plan *model.Plan, focus *model.Service) *Graph {
	g := &Graph{focus: focus}
	shown := map[*model.Service]bool{focus: true}
	for link := range plan.Links() {
		if focus == nil || link.Caller == focus || link.Callee == focus {
			g.edges = append(g.edges, edge{Link: link})
			shown[link.Caller], shown[link.Callee] = true, true
		}
	}
	index := map[*model.Service]int{}
	for _, s := range plan.Mesh.Services {
		if focus == nil || shown[s] {
			index[s] = len(g.services)
			g.services = append(g.services, s)
		}
	}
	for i, e := range g.edges {
		g.edges[i].from, g.edges[i].to = index[e.Caller], index[e.Callee]
	}
	return g
}

// kind is how an edge is drawn. Colour is never the only difference between two kinds.
type kind struct {
	class, legend string
	colour        string
	width         float64
	dashes        string
	arrow         string // in Mermaid
}

// In the order in which they are painted.
var kinds = []kind{
	plain:        {"plain", "no retries", "#98a2ad", 1, "", "-->"},
	cyclic:       {"cycle", "on a cycle", "#8250df", 1.4, "2 3", "-.->"},
	secondChance: {"provenance", "one retry, by provenance", "#1a7f37", 1.6, "9 3 2 3", "-->"},
	owner:        {"owner", "owns retries", "#0b63ce", 2, "", "==>"},
	appRetries:   {"app-retries", "application retries", "#c4510a", 2, "7 4", "-.->"},
}

const (
	plain = iota
	cyclic
	secondChance
	owner
	appRetries
)

func (e edge) kind() int {
	switch {
	case slices.ContainsFunc(e.Hops, func(h *model.Hop) bool { return h.AppAttempts.Or(1) > 1 }):
		return appRetries
	case e.Retries():
		return owner
	case e.MayRetry():
		return secondChance
	case slices.ContainsFunc(e.Hops, func(h *model.Hop) bool { return h.Cyclic }):
		return cyclic
	}
	return plain
}

// label gives the most attempts on any of the edge's routes, and is empty if none retries.
func (e edge) label() string {
	proxy, app := 1, 1
	for _, hop := range e.Hops {
		proxy, app = max(proxy, hop.Attempts), max(app, hop.AppAttempts.Or(1))
	}
	var parts []string
	if proxy > 1 {
		parts = append(parts, fmt.Sprintf("×%d", proxy))
	}
	if proxy == 1 && e.MayRetry() {
		parts = append(parts, "+1")
	}
	if app > 1 {
		parts = append(parts, fmt.Sprintf("app ×%d", app))
	}
	return strings.Join(parts, ", ")
}

// tooltip says what happens on each route, a line each.
func (e edge) tooltip() string {
	lines := []string{e.Caller.Name + " → " + e.Callee.Name}
	for _, hop := range e.Hops {
		line := fmt.Sprintf("%s: %s, as %s", hop.Route.Name, describe.Retries(hop), hop.Reason())
		if hop.Provenance.SecondChance {
			line = fmt.Sprintf("%s: %s, as %s has provenance", hop.Route.Name, describe.Retries(hop), hop.Callee.Name)
		}
		if hop.IfCountLost > hop.Amplification {
			line += fmt.Sprintf("; amplification %s, or %s if the count is lost", hop.Amplification, hop.IfCountLost)
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}
