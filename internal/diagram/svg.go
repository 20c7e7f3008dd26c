package diagram

import (
	"bufio"
	"cmp"
	"fmt"
	"html"
	"io"
	"slices"

	"github.com/retrymesh/retrymesh/internal/diagram/layout"
)

const (
	margin       = 24.0
	legendHeight = 36.0
	ink          = "#1f2933"
)

// SVG draws the graph as one <svg> element with no script, which can stand
// alone or inside HTML. Its error wraps [layout.ErrTooLarge] if that is why it drew nothing.
//
// For a page to style, each service is a g.service with data-service, and each
// dependency a g.edge with data-caller and data-callee. An edge is painted in
// currentColor, so the CSS color of its group recolours its line and arrow.
func SVG(out io.Writer, g *Graph) error {
	widths := make([]float64, len(g.services))
	for i, s := range g.services {
		widths[i] = textWidth(s.Name, 14) + 20
	}
	edges := make([]layout.Edge, len(g.edges))
	for i, e := range g.edges {
		edges[i] = layout.Edge{From: e.from, To: e.to, Bundle: e.kind()}
	}
	placed, err := layout.Arrange(widths, edges)
	if err != nil {
		return fmt.Errorf("%w; show one service, or use DOT", err)
	}
	legend, legendWidth := g.legend()

	w := bufio.NewWriter(out)
	width, height := max(placed.Width, legendWidth)+2*margin, placed.Height+legendHeight+2*margin
	fmt.Fprintf(w, `<svg xmlns="http://www.w3.org/2000/svg" class="mesh" width="%.0f" height="%.0f" viewBox="0 0 %.0[1]f %.0[2]f" role="img" aria-label="Call graph" font-family="Helvetica, Arial, sans-serif">`+"\n", width, height)
	g.writeStyle(w)
	fmt.Fprintf(w, `<rect class="background" width="100%%" height="100%%" fill="#fff"/>`+"\n"+`<g transform="translate(%g %[1]g)">`+"\n", margin)
	curves := g.curves(placed)
	slices.SortStableFunc(curves, func(a, b curve) int { return cmp.Compare(a.kind(), b.kind()) })
	for _, c := range curves {
		c.write(w)
	}
	for _, c := range curves {
		c.writeBadge(w)
	}
	for i, box := range placed.Boxes {
		g.writeService(w, i, box)
	}
	fmt.Fprintf(w, `<g class="legend" font-size="12" transform="translate(0 %.0f)">%s</g>`+"\n</g>\n</svg>\n", placed.Height+legendHeight-8, legend)
	return w.Flush()
}

// writeStyle fades all but its own edges while the pointer is on a service.
func (g *Graph) writeStyle(w io.Writer) {
	fmt.Fprint(w, "<style>\n.mesh .edge:hover .line{stroke-width:4}\n.mesh:has(.service:hover) :is(.edge,.badge){opacity:.08}\n")
	for i := range g.services {
		fmt.Fprintf(w, ".mesh:has(.service.s%d:hover) .s%[1]d:is(.edge,.badge){opacity:1}\n", i)
	}
	fmt.Fprintln(w, "</style>")
}

func (g *Graph) writeService(w io.Writer, i int, box layout.Span) {
	s, look := g.services[i], `fill="#f1f4f8"`
	if s.Proxy == nil {
		look = `fill="#fff" stroke-dasharray="4 3"`
	}
	if s == g.focus {
		look += ` stroke-width="2.5"`
	}
	name := html.EscapeString(s.Name)
	fmt.Fprintf(w, `<g class="service s%d" data-service="%s"><rect x="%.0f" y="%.0f" width="%.0f" height="%g" rx="6" stroke="#52606d" %s/>`,
		i, name, box.Left, box.Y-layout.BoxHeight/2, box.Right-box.Left, layout.BoxHeight, look)
	fmt.Fprintf(w, `<text x="%.0f" y="%.0f" text-anchor="middle" font-size="14" fill="%s">%s</text></g>`+"\n", (box.Left+box.Right)/2, box.Y+5, ink, name)
}

// legend explains the marks that the picture uses.
func (g *Graph) legend() (markup string, width float64) {
	add := func(sample, text string) {
		markup += fmt.Sprintf(`<g transform="translate(%.0f 0)">%s<text x="32" y="4" fill="%s">%s</text></g>`, width, sample, ink, text)
		width += textWidth(text, 12) + 48
	}
	for i, k := range slices.Backward(kinds) {
		if usual := g.usualLabel(); i == owner && usual != "" {
			k.legend += ", " + usual + " unless marked"
		}
		if slices.ContainsFunc(g.edges, func(e edge) bool { return e.kind() == i }) {
			add(fmt.Sprintf(`<path d="M0 0H26" color="%s" %s/>`, k.colour, k.stroke()), k.legend)
		}
	}
	for _, s := range g.services {
		if s.Proxy == nil {
			add(`<rect y="-7" width="26" height="14" rx="4" fill="none" stroke="#52606d" stroke-dasharray="4 3"/>`, "no proxy")
			break
		}
	}
	return markup, width
}

// textWidth is an estimate, since the font is the viewer's.
func textWidth(text string, size float64) (width float64) {
	for _, r := range text {
		if r == 'm' || r == 'w' || 'A' <= r && r <= 'Z' {
			width += 0.3 * size
		}
		width += 0.53 * size
	}
	return width
}
