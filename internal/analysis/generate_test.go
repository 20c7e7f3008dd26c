package analysis

import (
	"fmt"
	"strconv"
	"strings"

	"pgregory.net/rapid"

	"github.com/retrymesh/retrymesh/internal/load"
	"github.com/retrymesh/retrymesh/model"
)

// writer draws the text of a random policy that loads with no fault.
type writer struct {
	*rapid.T
	strings.Builder
	provenance bool
}

type sketch struct {
	name, protocol string
	routes         []string
	streaming      map[string]bool
	proxied        bool
}

func (w *writer) oneIn(n int) bool { return rapid.IntRange(1, n).Draw(w.T, "chance") == n }

func (w *writer) pick(choices ...string) string {
	return rapid.SampledFrom(choices).Draw(w.T, "choice")
}

// maybe writes an attribute one time in n.
func (w *writer) maybe(n int, name string, values ...string) {
	if w.oneIn(n) {
		fmt.Fprintf(w, "%s = %s\n", name, w.pick(values...))
	}
}

func (w *writer) block(header string, body func()) {
	w.WriteString(header + " {\n")
	body()
	w.WriteString("}\n")
}

func (w *writer) some(routes []string) (chosen []string, list string) {
	chosen = rapid.SliceOfNDistinct(rapid.SampledFrom(append([]string{"*"}, routes...)), 1, -1, rapid.ID).Draw(w.T, "routes")
	return chosen, `["` + strings.Join(chosen, `", "`) + `"]`
}

var durations = []string{`"200ms"`, `"700ms"`, `"2s"`, `"20s"`}

func (w *writer) waiver() {
	w.maybe(12, "accept", `{ amplification = "why" }`, `{ stacked-retries = "why" }`)
}

// randomPolicy returns one file's text for each service, and one for the mesh.
func randomPolicy(t *rapid.T) (files []string) {
	w := &writer{T: t}
	w.provenance = w.oneIn(3)
	flush := func() {
		files = append(files, w.String())
		w.Reset()
	}
	w.block("mesh", func() {
		w.maybe(1, "retry_owner", `"nearest"`, `"outermost"`, `"explicit"`)
		w.maybe(2, "max_amplification", "2", "3", "10")
	})
	w.block("defaults", func() { w.call(true, false) })
	flush()

	services := make([]sketch, rapid.IntRange(2, 7).Draw(t, "services"))
	for i := range services {
		s := sketch{name: "s" + strconv.Itoa(i), protocol: w.pick("http", "http", "http", "http", "grpc", "tcp"), proxied: !w.oneIn(8), streaming: map[string]bool{}}
		for j := 0; s.protocol != "tcp" && j < rapid.IntRange(0, 2).Draw(t, "routes"); j++ {
			s.routes = append(s.routes, "r"+strconv.Itoa(j))
			s.streaming[s.routes[j]] = w.oneIn(8)
		}
		services[i] = s
	}
	cyclic := w.oneIn(2)
	for i, s := range services {
		w.block(`service "`+s.name+`"`, func() {
			w.service(s)
			for j, callee := range services {
				if j > i && !w.oneIn(2) || j <= i && cyclic && w.oneIn(5) {
					w.block(`dependency "`+callee.name+`"`, func() { w.dependency(s, callee) })
				}
			}
		})
		flush()
	}
	return files
}

func (w *writer) service(s sketch) {
	fmt.Fprintf(w, "protocol = %q\nproxied = %t\nendpoints = [\"127.0.0.1:1\"]\n", s.protocol, s.proxied)
	if s.proxied {
		w.block("proxy", func() { w.maybe(8, "mode", `"observe"`) })
	}
	if w.provenance && s.protocol != "tcp" {
		w.maybe(1, "provenance", "true", "true", "false")
	}
	w.maybe(3, "deadline", durations...)
	w.maybe(4, "reserve", `"0s"`, `"50ms"`)
	w.waiver()
	w.block("callers", func() { w.call(s.protocol != "tcp", false) })
	for _, route := range s.routes {
		w.block(`route "`+route+`"`, func() {
			method := ""
			if s.protocol == "http" {
				method = w.pick("", "GET ", "POST ")
			}
			fmt.Fprintf(w, "match = \"%s/%s/\"\nstreaming = %t\n", method, route, s.streaming[route])
			w.maybe(3, "idempotent", "true", "false")
			w.maybe(3, "deadline", durations...)
			w.waiver()
		})
	}
}

func (w *writer) dependency(caller, callee sketch) {
	if callee.protocol == "tcp" && caller.proxied {
		w.WriteString("listen = \"127.0.0.1:1\"\n")
	}
	called := callee.routes
	if w.oneIn(2) {
		var list string
		called, list = w.some(callee.routes)
		w.maybe(1, "calls", list)
	}
	w.usage(caller, callee.protocol != "tcp")
	for _, route := range called {
		if w.oneIn(4) {
			w.block(`route "`+route+`"`, func() { w.usage(caller, callee.protocol != "tcp" && !callee.streaming[route]) })
		}
	}
}

func (w *writer) usage(caller sketch, timed bool) {
	if w.oneIn(2) {
		_, list := w.some(caller.routes)
		w.maybe(1, "during", list)
	} else {
		w.maybe(6, "background", "true")
	}
	w.maybe(6, "app_attempts", "1", "2", "3")
	w.waiver()
	w.call(timed, true)
}

func (w *writer) call(timed, mayDesignate bool) {
	if timed {
		w.maybe(4, "timeout", durations...)
	}
	if w.oneIn(2) {
		w.block("retry", func() {
			w.maybe(3, "attempts", "1", "2", "4")
			if timed {
				w.maybe(3, "per_try_timeout", durations...)
			}
			if mayDesignate {
				w.maybe(4, "owner", "true", "false")
			}
		})
	}
}

func planOf(t rapid.TB, files []string) *model.Plan {
	t.Helper()
	in := &load.Input{}
	for i, text := range files {
		in.Policies = append(in.Policies, load.File{Name: fmt.Sprintf("%02d.hcl", i), Text: []byte(text)})
	}
	loaded := load.Load(in)
	if len(loaded.Findings) > 0 {
		t.Fatalf("the policy does not load: %v", loaded.Findings)
	}
	return Analyze(loaded.Mesh)
}
