// Package layout places a directed graph in columns, left to right, by
// Sugiyama's method: rank the boxes, order each column to avoid crossings, then
// straighten. Graphviz would need installing, and its WebAssembly build is
// compiled when a program starts, whatever that program was asked to do.
package layout

import (
	"errors"
	"slices"
)

// The geometry, in pixels.
const (
	BoxHeight = 30.0
	boxGap    = 30.0
	laneGap   = 12.0
	columnGap = 90.0
)

// mostWaypoints is far beyond what anybody could read, and bounds time and memory.
const mostWaypoints = 50_000

// ErrTooLarge is the error for a graph whose picture would be of no use.
var ErrTooLarge = errors.New("the graph is too large to draw")

// Edge joins two boxes, by index. Edges of one Bundle that end at the same box run together.
type Edge struct{ From, To, Bundle int }

// Span is a level stretch within one column: a box's centre line, or a lane between boxes.
type Span struct{ Left, Right, Y float64 }

// Layout is where everything goes.
type Layout struct {
	Width, Height float64
	Boxes         []Span
	Edges         [][]Span // for each edge, the lanes that it follows, left to right
}

// slot is a place in a column.
type slot struct {
	column int
	width  float64 // 0 for a lane
	y      float64
	sides  [2][]*slot // its neighbours in the columns to the left and right
}

const left, right = 0, 1

// Arrange lays out boxes of the given widths. Equal input gives an equal layout.
func Arrange(widths []float64, edges []Edge) (*Layout, error) {
	ranks, waypoints := rank(len(widths), edges), 0
	for _, e := range edges {
		waypoints += max(ranks[e.To]-ranks[e.From], ranks[e.From]-ranks[e.To])
	}
	if waypoints > mostWaypoints {
		return nil, ErrTooLarge
	}
	var g grid
	boxes := make([]*slot, len(widths))
	for i, width := range widths {
		boxes[i] = g.add(ranks[i], width)
	}
	lanes := g.route(boxes, edges)
	g.order()
	layout := &Layout{Height: g.straighten()}

	var bounds []Span
	for _, column := range g {
		start := layout.Width
		if len(bounds) > 0 {
			start += g.gapBefore(column)
		}
		layout.Width = start
		for _, s := range column {
			layout.Width = max(layout.Width, start+s.width)
		}
		bounds = append(bounds, Span{Left: start, Right: layout.Width})
	}
	spans := func(slots []*slot) (placed []Span) {
		for _, s := range slots {
			placed = append(placed, Span{bounds[s.column].Left, bounds[s.column].Right, s.y})
		}
		return placed
	}
	layout.Boxes = spans(boxes)
	for _, route := range lanes {
		layout.Edges = append(layout.Edges, spans(route))
	}
	return layout, nil
}

// grid is the columns, each from top to bottom.
type grid [][]*slot

func (g *grid) add(column int, width float64) *slot {
	for len(*g) <= column {
		*g = append(*g, nil)
	}
	s := &slot{column: column, width: width}
	(*g)[column] = append((*g)[column], s)
	return s
}

// route gives each edge a lane in every column that it passes.
func (g *grid) route(boxes []*slot, edges []Edge) [][]*slot {
	type laneKey struct{ to, bundle, column int }
	shared, joined := map[laneKey]*slot{}, map[[2]*slot]bool{}
	join := func(a, b *slot) {
		if pair := [2]*slot{a, b}; a != b && !joined[pair] {
			joined[pair] = true
			a.sides[right], b.sides[left] = append(a.sides[right], b), append(b.sides[left], a)
		}
	}
	lanes := make([][]*slot, len(edges))
	for i, e := range edges {
		first, last := boxes[e.From], boxes[e.To]
		if first.column > last.column {
			first, last = last, first
		}
		for column := first.column + 1; column < last.column; column++ {
			key := laneKey{e.To, e.Bundle, column}
			if shared[key] == nil {
				shared[key] = g.add(column, 0)
			}
			lanes[i] = append(lanes[i], shared[key])
		}
		for _, next := range append(slices.Clone(lanes[i]), last) {
			join(first, next)
			first = next
		}
	}
	return lanes
}

// gapBefore widens the gap for edges that climb far, which would otherwise be too steep to tell apart.
func (grid) gapBefore(column []*slot) float64 {
	climb := 0.0
	for _, s := range column {
		for _, before := range s.sides[left] {
			climb = max(climb, s.y-before.y, before.y-s.y)
		}
	}
	return min(max(columnGap, climb/2.5), 3*columnGap)
}
