package meshgen

import (
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strings"
)

var (
	//go:embed data/train-ticket.csv
	trainTicketCalls string
	//go:embed data/train-ticket-handlers.csv
	trainTicketHandlers string
)

// TrainTicket is a real application of 42 services, all of whose calls ask for
// retries. It declares no routes, so seat and travel, which call each other, form a cycle.
func TrainTicket() Files {
	services := declared{}
	for _, row := range rows(trainTicketCalls) {
		services.call(row[0], row[1])
	}
	return services.files()
}

// TrainTicketByRoute is the services behind [TrainTicket]'s front end, with which route makes which call.
func TrainTicketByRoute() Files {
	services := declared{}
	for _, row := range rows(trainTicketHandlers) {
		caller, inbound, callee, route := row[0], row[1], row[2], row[4]
		calls, name := services.call(caller, callee), services[callee].route(route)
		calls[name] = append(calls[name], services[caller].route(inbound))
	}
	return services.files()
}

func rows(csv string) (rows [][]string) {
	for _, line := range strings.Split(strings.TrimSpace(csv), "\n")[1:] {
		rows = append(rows, strings.Split(strings.TrimSpace(line), ","))
	}
	return rows
}

type declared map[string]*service

type service struct {
	patterns []string
	calls    map[string]map[string][]string // by callee and its route: the routes that make the call
}

func (d declared) call(caller, callee string) map[string][]string {
	for _, name := range []string{caller, callee} {
		if d[name] == nil {
			d[name] = &service{calls: map[string]map[string][]string{}}
		}
	}
	if d[caller].calls[callee] == nil {
		d[caller].calls[callee] = map[string][]string{}
	}
	return d[caller].calls[callee]
}

// route returns the quoted name of the route with that pattern, declaring it if need be.
func (s *service) route(pattern string) string {
	if !slices.Contains(s.patterns, pattern) {
		s.patterns = append(s.patterns, pattern)
	}
	return fmt.Sprintf(`"r%d"`, slices.Index(s.patterns, pattern))
}

func (d declared) files() Files {
	files := Files{"mesh.hcl": defaultsText}
	for name, s := range d {
		var text strings.Builder
		fmt.Fprintf(&text, "service %q {\n  endpoints = [\"%[1]s:8080\"]\n", name)
		for _, pattern := range s.patterns {
			fmt.Fprintf(&text, "  route %s { match = %q }\n", s.route(pattern), strings.ReplaceAll(pattern, "{}", "{id}"))
		}
		for _, callee := range slices.Sorted(maps.Keys(s.calls)) {
			fmt.Fprintf(&text, "  dependency %q {\n", callee)
			routes := slices.Sorted(maps.Keys(s.calls[callee]))
			if len(routes) > 0 {
				fmt.Fprintf(&text, "    calls = [%s]\n", strings.Join(routes, ", "))
			}
			for _, route := range routes {
				fmt.Fprintf(&text, "    route %s { during = [%s] }\n", route, strings.Join(s.calls[callee][route], ", "))
			}
			text.WriteString("  }\n")
		}
		files[name+".hcl"] = text.String() + "}\n"
	}
	return files
}
