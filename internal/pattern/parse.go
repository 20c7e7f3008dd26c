// Package pattern parses, orders and compares route patterns, which follow
// net/http's ServeMux. That package does not export its own parser.
package pattern

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/retrymesh/retrymesh/model"
)

// Long enough for any real API, and short enough for the regular expression that Envoy is given.
const longestPattern = 1024

var (
	methodSyntax   = regexp.MustCompile(`^[A-Z][A-Z_-]*$`)
	wildcardSyntax = regexp.MustCompile(`^\{([\pL_][\pL\pN_]*)(\.\.\.)?\}$`)
)

// Parse reads "[METHOD] /path". Its errors say how to mend the text.
func Parse(text string) (model.Pattern, error) {
	p := model.Pattern{Text: text}
	if len(text) > longestPattern {
		return p, fmt.Errorf("it is longer than %d bytes", longestPattern)
	}
	var path string
	switch fields := strings.Fields(text); len(fields) {
	case 1:
		path = fields[0]
	case 2:
		p.Method, path = fields[0], fields[1]
		if err := checkMethod(p.Method); err != nil {
			return p, err
		}
	default:
		return p, errors.New(`write an optional method and a path, like "GET /quotes/{id}"; use a list for several`)
	}
	rest, rooted := strings.CutPrefix(path, "/")
	if !rooted {
		return p, errors.New("the path must start with a slash, and have no host before it")
	}
	if strings.ContainsAny(rest, "?#") {
		return p, errors.New("a query or fragment is never matched; leave it out")
	}
	parts := strings.Split(rest, "/")
	for i, part := range parts {
		if err := addSegment(&p, part, i == len(parts)-1); err != nil {
			return p, err
		}
	}
	return p, nil
}

func checkMethod(method string) error {
	switch upper := strings.ToUpper(method); {
	case !methodSyntax.MatchString(upper):
		return fmt.Errorf("%q is not a method; leave it out to match any, or use a list of patterns for several", method)
	case upper != method:
		return fmt.Errorf("methods are upper case: write %s", upper)
	case method == "CONNECT":
		return errors.New("proxies refuse CONNECT, so it would never match")
	}
	return nil
}

func addSegment(p *model.Pattern, part string, last bool) error {
	wildcard := wildcardSyntax.FindStringSubmatch(part)
	takesRest := wildcard != nil && wildcard[2] != ""
	switch {
	case last && (part == "" || takesRest):
		p.Subtree = true
	case last && part == "{$}":
		p.Segments = append(p.Segments, model.Segment{})
	case takesRest || part == "{$}":
		return fmt.Errorf("%s must come last", part)
	case wildcard != nil:
		p.Segments = append(p.Segments, model.Segment{Wildcard: true})
	case strings.ContainsAny(part, "{}"):
		return fmt.Errorf("%q is no wildcard: one is a whole segment with a name, like {id}", part)
	case part == "" || part == "." || part == "..":
		return errors.New("the path has an empty, . or .. segment")
	case strings.HasSuffix(part, "*"):
		return errors.New(`* is no wildcard here: write {name} for one segment, or end in "/" for all below`)
	case part[0] == ':':
		return fmt.Errorf("write a parameter as {%s}", part[1:])
	default:
		text, err := url.PathUnescape(part)
		if err != nil {
			return fmt.Errorf("%q is not a valid path segment; write a percent sign as %%25", part)
		}
		p.Segments = append(p.Segments, model.Segment{Literal: url.PathEscape(text)})
	}
	return nil
}
