package workload

import (
	"net/http"
	"slices"
	"strings"

	"github.com/retrymesh/retrymesh/internal/pattern"
	"github.com/retrymesh/retrymesh/model"
)

// Request is a method and path that a proxy will take for one route.
type Request struct{ Method, Path string }

// Request returns what a stub sends to call on one of w.Hops.
func (w *Workload) Request(hop *model.Hop) Request { return *w.requests[hop.Route] }

// findRequest returns nil if other routes take every request that it can think of.
func (w *Workload) findRequest(hop *model.Hop) *Request {
	if _, known := w.requests[hop.Route]; !known {
		w.requests[hop.Route] = requestFor(hop.Callee, hop.Route)
	}
	return w.requests[hop.Route]
}

// requestFor prefers a request that is safe to repeat, since that is the one that can multiply.
func requestFor(service *model.Service, route *model.Route) (unsafe *Request) {
	patterns := route.Patterns
	if route.IsCatchAll() {
		patterns = []model.Pattern{{Subtree: true}}
	}
	for _, p := range patterns {
		for _, request := range candidates(p, service.Protocol) {
			switch {
			case pattern.RouteOf(service, request.Method, request.Path) != route:
			case route.Safety(service.Protocol, request.Method) != model.NeverSafe:
				return &request
			case unsafe == nil:
				unsafe = &request
			}
		}
	}
	return unsafe
}

func candidates(p model.Pattern, protocol model.Protocol) (all []Request) {
	const filler = "drill"
	methods := []string{http.MethodGet, http.MethodPut, http.MethodDelete, http.MethodOptions, http.MethodPost, http.MethodPatch}
	if p.Method != "" {
		methods = []string{p.Method}
	}
	paths := []string{pattern.Path(p, filler)}
	if p.Subtree {
		paths = []string{paths[0] + filler, paths[0] + filler + "/" + filler, paths[0]}
	}
	if protocol == model.GRPC {
		methods = []string{http.MethodPost}
		paths = slices.DeleteFunc(paths, func(path string) bool { return strings.Count(path, "/") != 2 })
	}
	for _, method := range methods {
		for _, path := range paths {
			all = append(all, Request{method, path})
		}
	}
	return all
}
