package pattern

import (
	"cmp"

	"github.com/retrymesh/retrymesh/model"
)

// Compare orders patterns so that, of those that match a request, the first
// wins: the one whose literal segment comes first, then the one naming a
// method. A pattern always comes before any that [Covers] it.
func Compare(a, b model.Pattern) int {
	for i := range max(len(a.Segments), len(b.Segments)) {
		if order := trueFirst(literalAt(a, i), literalAt(b, i)); order != 0 {
			return order
		}
	}
	return cmp.Or(
		trueFirst(a.Method != "", b.Method != ""),
		trueFirst(a.Method != "GET", b.Method != "GET"), // GET also takes HEAD
		trueFirst(!a.Subtree, !b.Subtree),
		cmp.Compare(len(b.Segments), len(a.Segments)),
		cmp.Compare(a.Text, b.Text),
	)
}

func literalAt(p model.Pattern, i int) bool { return i < len(p.Segments) && !p.Segments[i].Wildcard }

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

// Covers reports whether wide matches every request that narrow does.
func Covers(wide, narrow model.Pattern) bool {
	if !coversMethod(wide.Method, narrow.Method) {
		return false
	}
	if wide.Subtree && depth(narrow) < depth(wide) {
		return false
	}
	if !wide.Subtree && (narrow.Subtree || depth(narrow) != depth(wide)) {
		return false
	}
	for i, segment := range wide.Segments {
		if !coversSegment(segment, narrow.Segments[i]) {
			return false
		}
	}
	return true
}

// Overlap reports whether some request matches both patterns.
func Overlap(a, b model.Pattern) bool {
	if !coversMethod(a.Method, b.Method) && !coversMethod(b.Method, a.Method) {
		return false
	}
	if depth(a) < depth(b) && !a.Subtree || depth(b) < depth(a) && !b.Subtree {
		return false
	}
	for i := range min(len(a.Segments), len(b.Segments)) {
		if !coversSegment(a.Segments[i], b.Segments[i]) && !coversSegment(b.Segments[i], a.Segments[i]) {
			return false
		}
	}
	return true
}

// depth is the least number of slashes in a path that p matches.
func depth(p model.Pattern) int {
	if p.Subtree {
		return len(p.Segments) + 1
	}
	return len(p.Segments)
}

func coversMethod(wide, narrow string) bool {
	return wide == "" || wide == narrow || wide == "GET" && narrow == "HEAD"
}

func coversSegment(wide, narrow model.Segment) bool {
	return wide == narrow || wide.Wildcard && narrow.Literal != ""
}
