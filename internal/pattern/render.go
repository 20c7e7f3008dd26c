package pattern

import (
	"regexp"
	"slices"
	"strings"

	"github.com/retrymesh/retrymesh/model"
)

// IsLiteral reports whether p has no wildcard segment, so that [Path] is its
// whole path or, for a subtree, its prefix.
func IsLiteral(p model.Pattern) bool {
	return !slices.ContainsFunc(p.Segments, func(s model.Segment) bool { return s.Wildcard })
}

// Path returns the shortest path that p matches, with filler for each wildcard.
func Path(p model.Pattern, filler string) string {
	return join(p, filler, func(literal string) string { return literal })
}

// Regexp returns an RE2 expression that matches, in full, the paths that p does.
func Regexp(p model.Pattern) string {
	expression := join(p, "[^/]+", regexp.QuoteMeta)
	if p.Subtree {
		expression += ".*"
	}
	return expression
}

// Key is the same for two patterns exactly if they match the same requests.
func Key(p model.Pattern) string { return p.Method + " " + Regexp(p) }

func join(p model.Pattern, wildcard string, quote func(string) string) string {
	var b strings.Builder
	for _, segment := range p.Segments {
		b.WriteByte('/')
		if segment.Wildcard {
			b.WriteString(wildcard)
		} else {
			b.WriteString(quote(segment.Literal))
		}
	}
	if p.Subtree {
		b.WriteByte('/')
	}
	return b.String()
}

// Matches reports whether p matches a request. The path is percent-encoded and has no query.
func Matches(p model.Pattern, method, path string) bool {
	request := model.Pattern{Method: method}
	for part := range strings.SplitSeq(strings.TrimPrefix(path, "/"), "/") {
		request.Segments = append(request.Segments, model.Segment{Literal: part})
	}
	return Covers(p, request)
}

// RouteOf returns the route of service that a request is for.
func RouteOf(service *model.Service, method, path string) *model.Route {
	for _, match := range service.Matches {
		if Matches(match.Pattern, method, path) {
			return match.Route
		}
	}
	return service.CatchAll()
}
