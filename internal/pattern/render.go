package pattern

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/retrymesh/retrymesh/model"
)

// IsLiteral reports whether p has no wildcard segment and only one spelling,
// so that [Path] is its whole path or, for a subtree, its prefix.
func IsLiteral(p model.Pattern) bool {
	return !slices.ContainsFunc(p.Segments, func(s model.Segment) bool { return s.Wildcard || strings.ContainsFunc(s.Literal, isEscapable) })
}

// Path returns the shortest path that p matches, with filler for each wildcard.
func Path(p model.Pattern, filler string) string {
	return join(p, filler, func(literal string) string { return literal })
}

// Regexp returns an RE2 expression that matches, in full, the paths that p does.
func Regexp(p model.Pattern) string {
	expression := join(p, "[^/]+", spellings)
	if p.Subtree {
		expression += ".*"
	}
	return expression
}

// isEscapable is false for RFC 3986's unreserved characters, which no client escapes.
func isEscapable(c rune) bool {
	return c > unicode.MaxASCII || !unicode.IsLetter(c) && !unicode.IsDigit(c) && !strings.ContainsRune("-._~", c)
}

// spellings matches a literal however a client writes it. Some send "jobs:purge", and some "jobs%3Apurge" or "jobs%3apurge".
func spellings(literal string) string {
	text, _ := url.PathUnescape(literal) // Parse escaped it
	var b strings.Builder
	for _, c := range []byte(text) {
		switch plain := regexp.QuoteMeta(string(c)); {
		case !isEscapable(rune(c)):
			b.WriteString(plain)
		case c > ' ' && c <= '~' && !strings.ContainsRune("/?#%", rune(c)):
			fmt.Fprintf(&b, "(?i:%s|%%%02X)", plain, c)
		default:
			fmt.Fprintf(&b, "(?i:%%%02X)", c)
		}
	}
	return b.String()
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
		if text, err := url.PathUnescape(part); err == nil {
			part = url.PathEscape(text)
		}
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
