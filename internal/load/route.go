package load

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"golang.org/x/net/http/httpguts"

	"github.com/retrymesh/retrymesh/internal/diag"
	"github.com/retrymesh/retrymesh/internal/pattern"
	"github.com/retrymesh/retrymesh/model"
)

var routeSchema = &schema{
	name:       "route",
	label:      "NAME",
	attributes: []string{"match", "idempotent", "idempotency_key", "streaming", "deadline", "accept"},
	misplaced: map[string]string{
		"timeout": "Write deadline for how long the service works on a request, or put timeout in a route block within callers or a dependency.",
		"retry":   "Put it in a route block within callers or a dependency.",
	},
}

// decodeRoutes gives s its routes, the catch-all last, and puts their patterns in order.
func decodeRoutes(service *body, s *model.Service) routeIndex {
	index := routeIndex{service: s.Name, routes: map[string]*model.Route{}}
	first := map[string]model.Pattern{}
	service.each("route", func(b *body) {
		route := decodeRoute(b, s)
		s.Routes = append(s.Routes, route)
		for _, p := range route.Patterns {
			key := pattern.Key(p)
			if earlier, repeated := first[key]; repeated {
				b.errorf(codeDuplicateMatch, p.At, "%q matches the same requests as %q", p.Text, earlier.Text).
					Notef(earlier.At, "first matched here").Helpf("A request belongs to one route. Remove one pattern, or narrow it.")
				continue
			}
			first[key] = p
			s.Matches = append(s.Matches, model.Match{Pattern: p, Route: route})
		}
	})
	s.Routes = append(s.Routes, &model.Route{Name: model.CatchAllName, At: s.At, Deadline: s.Deadline})
	slices.SortFunc(s.Matches, func(a, b model.Match) int { return pattern.Compare(a.Pattern, b.Pattern) })
	for _, route := range s.Routes {
		index.routes[route.Name] = route
	}
	return index
}

func decodeRoute(b *body, s *model.Service) *model.Route {
	checkName(b)
	example := `"GET /quotes/{id}"`
	if s.Protocol == model.GRPC {
		example = `"/pkg.Service/Method"`
	}
	b.require("match", example)
	route := &model.Route{
		Name:           b.label.Text,
		At:             b.at,
		Patterns:       readSome(b, "match", "For example: match = "+example, routePattern(s.Protocol)).Or(nil),
		Idempotent:     read(b, "idempotent", boolean),
		IdempotencyKey: read(b, "idempotency_key", headerName),
		Streaming:      read(b, "streaming", boolean),
		Deadline:       cmp.Or(read(b, "deadline", duration), s.Deadline),
		Accept:         decodeAccept(b),
	}
	if route.Idempotent.On() && route.IdempotencyKey.On() {
		b.errorf(codeConflictingAttr, route.IdempotencyKey.At, "idempotent and idempotency_key both say what is safe to repeat").
			Notef(route.Idempotent.At, "this speaks for every request").
			Helpf("Keep idempotency_key if only requests with the header are safe, and idempotent otherwise.")
	}
	return route
}

func routePattern(protocol model.Protocol) func(cty.Value, model.Pos) (model.Pattern, error) {
	return func(value cty.Value, at model.Pos) (model.Pattern, error) {
		s, err := text(value)
		if err != nil {
			return model.Pattern{}, err
		}
		p, err := pattern.Parse(s)
		p.At = at
		if err == nil && protocol == model.GRPC && !isGRPCPattern(p) {
			err = errors.New(`a gRPC route is "/pkg.Service/Method", or "/pkg.Service/" for all its methods`)
		}
		return p, err
	}
}

func isGRPCPattern(p model.Pattern) bool {
	wholeService := p.Subtree && len(p.Segments) == 1
	oneMethod := !p.Subtree && len(p.Segments) == 2 && p.Segments[1].Literal != ""
	return p.Method == "" && pattern.IsLiteral(p) && (wholeService || oneMethod)
}

func headerName(value cty.Value) (string, error) {
	s, err := text(value)
	if err == nil && !httpguts.ValidHeaderFieldName(s) {
		err = fmt.Errorf("%q is not a header name", s)
	}
	return strings.ToLower(s), err
}

// routeIndex finds one service's routes by name.
type routeIndex struct {
	service string
	routes  map[string]*model.Route
}

// find returns the route with that name, or nil after reporting that there is none.
func (x routeIndex) find(name model.Name, findings *diag.List) *model.Route {
	route := x.routes[name.Text]
	if route == nil {
		findings.Add(diag.Errorf(codeUnknownRoute, name.At, "%s has no route %q", x.service, name.Text)).
			Help = diag.Suggest(name.Text, slices.Collect(maps.Keys(x.routes)))
	}
	return route
}

// findAll returns those of the named routes that exist, each once.
func (x routeIndex) findAll(names []model.Name, findings *diag.List) []*model.Route {
	routes := make([]*model.Route, 0, len(names))
	for _, name := range names {
		if route := x.find(name, findings); route != nil {
			routes = append(routes, route)
		}
	}
	slices.SortFunc(routes, func(a, b *model.Route) int {
		if a.IsCatchAll() != b.IsCatchAll() { // it comes last, though it stands where its service does
			return b.At.Compare(a.At)
		}
		return a.At.Compare(b.At)
	})
	return slices.Compact(routes)
}
