package diagram

import (
	"bufio"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
)

// Mermaid reads labels as Markdown and HTML, so only what is plain in both is left as it is.
var mermaidMarkup = regexp.MustCompile(`[^A-Za-z0-9 .,×-]`)

func mermaidString(s string) string {
	return `"` + mermaidMarkup.ReplaceAllStringFunc(s, func(c string) string { return fmt.Sprintf("#%d;", []rune(c)[0]) }) + `"`
}

// Mermaid writes the graph as a flowchart. Nodes are numbered, since a service may well be named "end".
func Mermaid(out io.Writer, g *Graph) error {
	w := bufio.NewWriter(out)
	fmt.Fprintln(w, "flowchart LR")
	for i, s := range g.services {
		fmt.Fprintf(w, "  s%d(%s)\n", i, mermaidString(s.Name))
		if s.Proxy == nil {
			fmt.Fprintf(w, "  style s%d stroke-dasharray:4 3\n", i)
		}
		if s == g.focus {
			fmt.Fprintf(w, "  style s%d stroke-width:3px\n", i)
		}
	}
	ofKind := make([][]string, len(kinds))
	for i, e := range g.edges {
		arrow := kinds[e.kind()].arrow
		if label := e.label(); label != "" {
			arrow += "|" + mermaidString(label) + "|"
		}
		fmt.Fprintf(w, "  s%d %s s%d\n", e.from, arrow, e.to)
		ofKind[e.kind()] = append(ofKind[e.kind()], strconv.Itoa(i))
	}
	for k, numbers := range ofKind {
		if len(numbers) > 0 {
			fmt.Fprintf(w, "  linkStyle %s stroke:%s,stroke-width:%gpx\n", strings.Join(numbers, ","), kinds[k].colour, kinds[k].width)
		}
	}
	return w.Flush()
}
