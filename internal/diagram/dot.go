package diagram

import (
	"bufio"
	"fmt"
	"io"
	"strings"
)

var dotEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "&", "&amp;")

func dotString(s string) string { return `"` + dotEscaper.Replace(s) + `"` }

// DOT writes the graph for Graphviz.
func DOT(out io.Writer, g *Graph) error {
	w := bufio.NewWriter(out)
	fmt.Fprint(w, `digraph mesh {
  rankdir=LR
  node [shape=box, style=rounded, fontname=Helvetica]
  edge [fontname=Helvetica, fontsize=11]
`)
	for _, s := range g.services {
		fmt.Fprint(w, "  ", dotString(s.Name))
		if s.Proxy == nil {
			fmt.Fprint(w, ` [style="rounded,dashed"]`)
		}
		if s == g.focus {
			fmt.Fprint(w, ` [penwidth=2]`)
		}
		fmt.Fprintln(w)
	}
	for _, e := range g.edges {
		k := kinds[e.kind()]
		fmt.Fprintf(w, "  %s -> %s [class=%q, color=%q, penwidth=%g", dotString(e.Caller.Name), dotString(e.Callee.Name), k.class, k.colour, k.width)
		if k.dashes != "" {
			fmt.Fprint(w, ", style=dashed")
		}
		if label := e.label(); label != "" {
			fmt.Fprintf(w, ", label=%s, fontcolor=%q", dotString(label), k.colour)
		}
		fmt.Fprintf(w, ", tooltip=%s]\n", dotString(e.tooltip()))
	}
	fmt.Fprintln(w, "}")
	return w.Flush()
}
