package load

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

var localsSchema = &schema{name: "locals", repeats: true}

// decodeLocals evaluates a file's locals, each after those it refers to, and puts them in scope.
func decodeLocals(file *body) {
	l := locals{decoder: file.decoder, declared: map[string]*hcl.Attribute{}, values: map[string]cty.Value{}, started: map[string]bool{}}
	for _, block := range file.blocks {
		if block.Type != localsSchema.name {
			continue
		}
		for name, attribute := range l.justAttributes(block.Body) {
			if earlier := l.declared[name]; earlier != nil {
				l.findings.Add(duplicate("local", name, pos(attribute.NameRange), pos(earlier.NameRange)))
				continue
			}
			l.declared[name] = attribute
		}
		if len(l.declared) > mostLocals {
			l.findings.Add(tooLarge(pos(block.DefRange), "the file has more than %d locals", mostLocals)).Helpf("Split it.")
			for name := range l.declared {
				l.values[name] = cty.DynamicVal
			}
			break
		}
	}
	for _, name := range slices.Sorted(maps.Keys(l.declared)) {
		l.resolve(name)
	}
	l.scope.Variables["local"] = cty.ObjectVal(l.values)
}

type locals struct {
	*decoder
	declared map[string]*hcl.Attribute
	values   map[string]cty.Value
	started  map[string]bool
}

func (l *locals) resolve(name string) cty.Value {
	if value, done := l.values[name]; done {
		return value
	}
	attribute := l.declared[name]
	if l.started[name] {
		l.errorf(codeExpression, pos(attribute.NameRange), "local.%s depends on itself", name)
		return cty.DynamicVal
	}
	l.started[name] = true

	// Only what it names is put in scope, so that many locals do not cost their square.
	needed := map[string]cty.Value{}
	for _, reference := range attribute.Expr.Variables() {
		member, _ := memberOf(reference)
		switch {
		case reference.RootName() != "local":
		case l.declared[member] != nil:
			needed[member] = l.resolve(member)
		default:
			needed[member] = cty.DynamicVal
			l.undeclared(reference, member, slices.Collect(maps.Keys(l.declared)))
		}
	}
	l.scope.Variables["local"] = cty.ObjectVal(needed)
	l.values[name], _ = l.value(attribute.Expr)
	return l.values[name]
}
