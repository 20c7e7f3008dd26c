package load

import (
	"cmp"
	"maps"
	"slices"

	"github.com/retrymesh/retrymesh/internal/diag"
	"github.com/retrymesh/retrymesh/model"
)

var (
	defaultRetryOwner       = model.Default(model.Nearest)
	defaultMaxAmplification = model.Default(5)
)

// mostComparisons bounds the search for misspelt services. So many unknown names are a missing folder, not slips.
const mostComparisons = 100_000

// linker joins files into one mesh, resolving the names that cross between them.
type linker struct {
	*Result
	services  map[string]*serviceBlock
	names     []string
	mentioned map[string]bool
	hints     map[string]string // for each unknown service, since finding one means reading every name
}

func link(files []*policyFile, findings diag.List) *Result {
	l := linker{
		Result: &Result{
			Mesh:     &model.Mesh{RetryOwner: defaultRetryOwner, MaxAmplification: defaultMaxAmplification},
			Findings: findings,
			damage: damage{
				everything:   len(findings) > 0,
				services:     map[*model.Service]bool{},
				dependencies: map[*model.Dependency]bool{},
			},
		},
		services:  map[string]*serviceBlock{},
		mentioned: map[string]bool{},
		hints:     map[string]string{},
	}
	l.collect(files)
	l.names = slices.Sorted(maps.Keys(l.services))
	for _, name := range l.names {
		caller := l.services[name]
		l.Mesh.Services = append(l.Mesh.Services, caller.service)
		caller.service.Dependencies = make([]*model.Dependency, 0, len(caller.dependencies))
		for _, block := range caller.dependencies {
			if dependency := l.resolve(caller.service, block); dependency != nil {
				caller.service.Dependencies = append(caller.service.Dependencies, dependency)
			}
		}
	}
	return l.Result
}

func (l *linker) collect(files []*policyFile) {
	var meshAt, defaultsAt model.Pos
	for _, file := range files {
		l.Findings = append(l.Findings, file.findings...)
		l.damage.everything = l.damage.everything || file.damaged
		for _, name := range file.mentions {
			l.mentioned[name] = true
		}
		if m := file.mesh; m != nil && l.isFirst("mesh", m.at, &meshAt) {
			l.Mesh.RetryOwner = cmp.Or(m.retryOwner, l.Mesh.RetryOwner)
			l.Mesh.MaxAmplification = cmp.Or(m.maxAmplification, l.Mesh.MaxAmplification)
		}
		if d := file.defaults; d != nil && l.isFirst("defaults", d.at, &defaultsAt) {
			l.Mesh.Defaults = d.call
		}
		for _, decoded := range file.services {
			// A cache keeps what was decoded, so only a copy is linked.
			block, s := new(*decoded), new(*decoded.service)
			block.service = s
			if earlier := l.services[s.Name]; earlier != nil {
				l.Findings.Add(duplicate("service", s.Name, s.At, earlier.service.At))
				continue
			}
			l.services[s.Name] = block
			if block.damaged {
				l.damage.services[s] = true
			}
		}
	}
}

func (l *linker) isFirst(kind string, at model.Pos, first *model.Pos) bool {
	if !first.IsZero() {
		l.Findings.Add(duplicate(kind, "", at, *first))
		return false
	}
	*first = at
	return true
}

// resolve returns the dependency that block declares, or nil if its callee is unknown.
func (l *linker) resolve(caller *model.Service, block *dependencyBlock) *model.Dependency {
	target := l.find(block.callee)
	if target == nil {
		return nil
	}
	callee := target.service
	l.checkReachable(caller, target, block)
	if block.resolvedAgainst == callee.CatchAll() {
		d := *block.resolved
		d.Callee = callee
		return &d
	}

	d := &model.Dependency{Callee: callee, Listen: block.listen, Calls: callee.Routes, Usage: block.usage}
	faultsBefore := len(l.Findings)
	checkProtocol(d.Call, callee, &l.Findings)
	if block.calls != nil {
		d.Calls = target.routes.findAll(block.calls.Value, &l.Findings)
	}
	for i := range block.routes {
		written := &block.routes[i]
		route := target.routes.find(written.name, &l.Findings)
		if route == nil {
			continue
		}
		if block.calls != nil && !slices.Contains(d.Calls, route) {
			l.Findings.Add(diag.Errorf(codeNotApplicable, written.usage.At, "route %q has settings but is not in calls", route.Name)).
				Notef(block.calls.At, "the routes that %s calls", caller.Name).Helpf("Add it to calls, or remove the block.")
		}
		checkProtocol(written.usage.Call, callee, &l.Findings)
		checkStreaming(written.usage.Call, route, &l.Findings)
		if d.Routes == nil {
			d.Routes = map[*model.Route]*model.Usage{}
		}
		d.Routes[route] = &written.usage
	}
	if block.damaged || len(l.Findings) > faultsBefore {
		l.damage.dependencies[d] = true
	} else {
		block.resolved, block.resolvedAgainst = new(*d), callee.CatchAll()
		block.resolved.Callee = nil
	}
	return d
}

func (l *linker) find(name model.Name) *serviceBlock {
	if target := l.services[name.Text]; target != nil || l.mentioned[name.Text] {
		return target
	}
	if _, known := l.hints[name.Text]; !known {
		l.hints[name.Text] = "Declare it in a service block. For a third party, give that block its endpoints and proxied = false."
		if len(l.hints)*len(l.names) <= mostComparisons {
			if nearest := diag.Nearest(name.Text, l.names); nearest != "" {
				l.hints[name.Text] = diag.Suggest(name.Text, []string{nearest})
			}
		}
	}
	l.Findings.Add(diag.Errorf(codeUnknownService, name.At, "no service %q is declared", name.Text)).Help = l.hints[name.Text]
	return nil
}

// checkReachable reports what would keep the caller's proxy from making the call.
func (l *linker) checkReachable(caller *model.Service, target *serviceBlock, block *dependencyBlock) {
	if caller.Proxy == nil {
		return
	}
	callee := target.service
	if !target.addressed {
		l.Findings.Add(diag.Errorf(codeNoEndpoints, callee.At, "%s is called but has no endpoints", callee.Name)).
			Notef(block.usage.At, "%s calls it", caller.Name).Helpf(`Say where it is: endpoints = ["10.0.0.5:8080"], or a discovery block.`)
	}
	if callee.Protocol == model.TCP && block.listen == nil && !block.damaged {
		l.Findings.Add(diag.Errorf(codeMissing, block.usage.At, "a dependency on a tcp service needs listen")).
			Helpf(`A connection has no Host to route by, so it needs a port of its own: listen = "127.0.0.1:9191"`)
	}
}
