package scenario

import (
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/retrymesh/retrymesh/internal/diag"
	"github.com/retrymesh/retrymesh/internal/load"
	"github.com/retrymesh/retrymesh/model"
)

var (
	fileSchema = load.Schema{
		Name:       "a scenario",
		Attributes: []string{"description", "seed", "arms", "max_lag"},
		Blocks:     []load.Schema{trafficSchema, stubSchema, phaseSchema, expectSchema},
	}
	stubSchema  = load.Schema{Name: "stub", Label: "SERVICE", Attributes: []string{"hosts", "slots", "queue", "service_time", "ignore_cancellation", "optional"}}
	phaseSchema = load.Schema{Name: "phase", Label: "NAME", Attributes: []string{"duration"}, Blocks: []load.Schema{trafficSchema, faultSchema, expectSchema}}

	count = load.Integer(1, 1_000_000)
	hosts = load.Integer(1, 64)
)

// decoder fills in a scenario, whose names it looks up in a mesh.
type decoder struct {
	*Scenario
	mesh *model.Mesh
}

// Decode reads a scenario for a mesh, and returns every fault in it. Its expressions know workers as drill.workers.
func Decode(file load.File, mesh *model.Mesh, workers int) (*Scenario, diag.List) {
	name := filepath.Base(file.Name)
	for _, suffix := range []string{".json", ".hcl", ".drill"} {
		name = strings.TrimSuffix(name, suffix)
	}
	d := decoder{&Scenario{Name: name, Stubs: map[string]Stub{}}, mesh}
	names := map[string]cty.Value{"drill": cty.ObjectVal(map[string]cty.Value{"workers": cty.NumberIntVal(int64(workers))})}
	return d.Scenario, load.Decode(file, fileSchema, names, d.file)
}

func (d decoder) file(b load.Block) {
	d.Description = load.Get(b, "description", load.Text).Or("")
	d.Seed = load.Get(b, "seed", load.Integer(0, math.MaxInt32)).Or(0)
	d.MaxLag = load.Get(b, "max_lag", load.Duration).Or(DefaultMaxLag)
	b.Each("stub", d.stub)

	usual := d.traffic(b)
	var (
		phases    []load.Block
		inherited bool
	)
	b.Each("phase", func(b load.Block) {
		phases = append(phases, b)
		inherited = d.phase(b, usual) || inherited
	})
	switch {
	case !b.Intact() || slices.ContainsFunc(phases, func(b load.Block) bool { return !b.Intact() }):
	case len(phases) == 0:
		b.Errorf(load.CodeMissing, b.At(), "a scenario needs a phase").Helpf(`For example: phase "outage" { ... }`)
	case !slices.ContainsFunc(d.Phases, func(p Phase) bool { return len(p.Traffic) > 0 }):
		b.Errorf(load.CodeMissing, b.At(), "a scenario needs traffic").Helpf(`For example: traffic "web" { rate = 50 }`)
	case !inherited:
		b.Refuse("every phase has traffic of its own", "traffic")
	}

	arms := ChosenArms
	if len(d.Faults()) == 0 {
		arms = []Arm{Unguarded, Policy} // the control would be the policy over again
	}
	d.Arms = load.GetSome(b, "arms", load.OneOf(ChosenArms...)).Or(arms)
	for i, phase := range phases {
		phase.Each("expect", func(b load.Block) { d.expect(b, i) })
	}
	b.Each("expect", func(b load.Block) { d.expect(b, wholeRun) })
}

func (d decoder) stub(b load.Block) {
	stub := Stub{
		At:                 b.At(),
		Hosts:              load.Get(b, "hosts", hosts).Or(0),
		Slots:              load.Get(b, "slots", count).Or(0),
		ServiceTime:        load.Get(b, "service_time", load.DurationOrZero).Or(0),
		IgnoreCancellation: load.Get(b, "ignore_cancellation", load.Boolean).Or(false),
	}
	if queue := load.Get(b, "queue", load.Integer(0, 1_000_000)); queue != nil {
		stub.Queue = &queue.Value
	}
	if len(written(b, "slots")) == 0 && b.Intact() {
		b.Refuse("with no slots, nothing waits", "queue")
	}
	if service := d.service(b, b.Label()); service != nil {
		stub.Optional = optional(b, service)
		d.Stubs[service.Name] = stub
	}
}

// optional returns the callees that a stub block lists, each of which must be a dependency of its service.
func optional(b load.Block, service *model.Service) []string {
	var known []string
	for _, dependency := range service.Dependencies {
		known = append(known, dependency.Callee.Name)
	}
	names := load.GetSome(b, "optional", load.Text)
	for _, name := range names.Or(nil) {
		if !slices.Contains(known, name) {
			b.Errorf(load.CodeUnknownService, names.At, "%s has no dependency %q", service.Name, name).Help = diag.Suggest(name, known)
		}
	}
	return names.Or(nil)
}

// phase reports whether it takes the usual traffic, having none of its own.
func (d decoder) phase(b load.Block, usual []Traffic) (inherits bool) {
	phase := Phase{Name: b.Label().Text, Duration: load.Get(b, "duration", load.Duration).Or(0), Traffic: d.traffic(b)}
	if strings.TrimSpace(phase.Name) == "" {
		b.Errorf(load.CodeInvalidValue, b.Label().At, "a phase needs a name")
	}
	if inherits = len(phase.Traffic) == 0; inherits {
		phase.Traffic = usual
	}
	b.Each("fault", func(b load.Block) { phase.Faults = append(phase.Faults, d.fault(b, phase.Faults)) })
	endless := len(phase.Traffic) == 0 || slices.ContainsFunc(phase.Traffic, func(t Traffic) bool { return t.Rate > 0 })
	if endless && len(written(b, "duration")) == 0 && b.Intact() {
		b.Errorf(load.CodeMissing, b.At(), "phase %q needs duration", phase.Name).
			Helpf(`Only at_once and one_at_a_time traffic ends by itself. For example: duration = "5s"`)
	}
	d.Phases = append(d.Phases, phase)
	return inherits
}

// service returns nil after reporting that there is none by that name.
func (d decoder) service(b load.Block, name model.Name) *model.Service {
	service := d.mesh.Service(name.Text)
	if service == nil {
		b.Errorf(load.CodeUnknownService, name.At, "the policy has no service %q", name.Text).Help = diag.Suggest(name.Text, d.mesh.Names())
	}
	return service
}

// route returns a block's route attribute, or "" if it has none. The service may be nil.
func route(b load.Block, service *model.Service) string {
	name := load.Get(b, "route", load.Text)
	if name == nil || service == nil {
		return ""
	}
	var known []string
	for _, r := range service.Routes {
		known = append(known, r.Name)
	}
	if !slices.Contains(known, name.Value) {
		b.Errorf(load.CodeUnknownRoute, name.At, "%s has no route %q", service.Name, name.Value).Help = diag.Suggest(name.Value, known)
	}
	return name.Value
}

// written returns those of the names that a block states.
func written(b load.Block, names ...string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		_, stated := b.Where(name)
		return !stated
	})
}

// exclusive reports a block that states more than one of the names.
func exclusive(b load.Block, names ...string) {
	if stated := written(b, names...); len(stated) > 1 {
		first, _ := b.Where(stated[0])
		second, _ := b.Where(stated[1])
		b.Errorf(load.CodeConflicting, second, "%s cannot go with %s", stated[1], stated[0]).
			Notef(first, "%s is stated here", stated[0]).Helpf("Keep one of them.")
	}
}

// requireOne reports a block that states none of the names.
func requireOne(b load.Block, kind, example string, names ...string) {
	if len(written(b, names...)) == 0 && b.Intact() {
		b.Errorf(load.CodeMissing, b.At(), "%s needs one of %s", kind, strings.Join(names, ", ")).Helpf("For example: %s", example)
	}
}
