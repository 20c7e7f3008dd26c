package diagram

import (
	"cmp"
	"fmt"
	"html"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/retrymesh/retrymesh/internal/diagram/layout"
)

const arrowLength = 8.0

type point struct{ x, y float64 }

// curve is an edge that has been placed.
type curve struct {
	edge
	line    string  // as path data
	tip     point   // of the arrow
	heading float64 // 1 if the arrow points right, -1 if left
	badge   string  // its label, unless the legend speaks for it
	badgeAt point
}

func (g *Graph) curves(placed *layout.Layout) []curve {
	curves := make([]curve, len(g.edges))
	usual := g.usualLabel()
	var labels []point
	for i, e := range g.edges {
		c, spots := trace(e, placed.Boxes[e.from], placed.Boxes[e.to], placed.Edges[i])
		if label := e.label(); label != "" && label != usual {
			free := slices.IndexFunc(spots, func(p point) bool {
				return !slices.ContainsFunc(labels, func(q point) bool { return math.Abs(p.x-q.x) < 22 && math.Abs(p.y-q.y) < 14 })
			})
			c.badge, c.badgeAt = label, spots[max(free, 0)]
			labels = append(labels, c.badgeAt)
		}
		curves[i] = c
	}
	return curves
}

// usualLabel is a label that so many owners share that it is better said once, or "".
func (g *Graph) usualLabel() (usual string) {
	const clutter = 12
	count := map[string]int{}
	for _, e := range g.edges {
		if label := e.label(); e.kind() == owner {
			if count[label]++; count[label] > max(count[usual], clutter) {
				usual = label
			}
		}
	}
	return usual
}

// trace follows an edge's lanes from caller to callee. It also returns spots
// for a label, best first, all on the first stretch: later ones may be shared.
func trace(e edge, from, to layout.Span, lanes []layout.Span) (c curve, spots []point) {
	// Kinds arrive at different heights, so that one arrow does not hide another.
	arrival := to.Y + []float64{plain: 0, cyclic: 9, owner: 0, appRetries: -9}[e.kind()]
	if e.kind() == plain && len(lanes) > 0 {
		arrival += 9
	}
	c = curve{edge: e, heading: 1, tip: point{to.Left, arrival}}
	at := point{from.Right, from.Y}
	switch {
	case e.from == e.to:
		c.heading, c.tip = -1, point{to.Right, to.Y - 9}
		c.line = fmt.Sprintf("M%.0f %.0fc26 0 26 -14 %g -14", at.x, at.y+5, arrowLength)
		return c, []point{{at.x + 10, at.y - layout.BoxHeight/2 - 4}}
	case from.Left > to.Left:
		c.heading, c.tip, at = -1, point{to.Right, to.Y - 9}, point{from.Left, from.Y - 9}
		lanes = slices.Clone(lanes)
		slices.Reverse(lanes)
	}
	var line strings.Builder
	fmt.Fprintf(&line, "M%.0f %.0f", at.x, at.y)
	bend := func(next point) {
		fmt.Fprintf(&line, "C%.0f %.0f %.0[1]f %.0[3]f %.0f %.0[3]f", (at.x+next.x)/2, at.y, next.y, next.x)
		if spots == nil {
			spots = along(at, next)
		}
	}
	for _, lane := range lanes {
		if c.heading < 0 {
			lane.Left, lane.Right = lane.Right, lane.Left
		}
		bend(point{lane.Left, lane.Y})
		fmt.Fprintf(&line, "H%.0f", lane.Right)
		at = point{lane.Right, lane.Y}
	}
	bend(point{c.tip.x - c.heading*arrowLength, c.tip.y})
	c.line = line.String()
	return c, spots
}

// along returns points on the bend from a to b, from its middle outwards.
func along(a, b point) (points []point) {
	for _, t := range []float64{0.5, 0.4, 0.6, 0.3, 0.7, 0.2, 0.8} {
		u := 1 - t
		points = append(points, point{a.x + (b.x-a.x)*(1.5*u*t+t*t*t), a.y + (b.y-a.y)*(3*u*t*t+t*t*t)})
	}
	return points
}

func (k kind) stroke() string {
	return fmt.Sprintf(`fill="none" stroke="currentColor" stroke-width="%g" stroke-dasharray="%s"`, k.width, cmp.Or(k.dashes, "none"))
}

func (c curve) write(w io.Writer) {
	k := kinds[c.kind()]
	fmt.Fprintf(w, `<g class="edge %s s%d s%d" data-caller="%s" data-callee="%s" color="%s"><title>%s</title>`,
		k.class, c.from, c.to, html.EscapeString(c.Caller.Name), html.EscapeString(c.Callee.Name), k.colour, html.EscapeString(c.tooltip()))
	fmt.Fprintf(w, `<path class="line" d="%s" %s/><path d="M%.0f %.0fl%g -4v8z" fill="currentColor"/>`, c.line, k.stroke(), c.tip.x, c.tip.y, -c.heading*arrowLength)
	fmt.Fprintln(w, "</g>")
}

func (c curve) writeBadge(w io.Writer) {
	if c.badge == "" {
		return
	}
	at, width := c.badgeAt, textWidth(c.badge, 11)+8
	fmt.Fprintf(w, `<g class="badge s%d s%d" pointer-events="none"><rect x="%.0f" y="%.0f" width="%.0f" height="14" rx="7" fill="%s" stroke="#fff"/>`,
		c.from, c.to, at.x-width/2, at.y-7, width, kinds[c.kind()].colour)
	fmt.Fprintf(w, `<text x="%.0f" y="%.0f" text-anchor="middle" font-size="11" fill="#fff">%s</text></g>`+"\n", at.x, at.y+4, c.badge)
}
