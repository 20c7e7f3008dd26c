package load

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/retrymesh/retrymesh/internal/diag"
)

// newScope returns what expressions in one file can refer to, before its locals are known.
func newScope(variables cty.Value) *hcl.EvalContext {
	return &hcl.EvalContext{
		Variables: map[string]cty.Value{"var": variables, "local": cty.EmptyObjectVal},
		Functions: functions,
	}
}

// value evaluates an expression. It is not ok if that fails, or if it draws on
// a variable or local whose own fault has been reported already.
func (d *decoder) value(expression hcl.Expression) (cty.Value, bool) {
	value, faults := expression.Value(d.scope)
	if !faults.HasErrors() {
		return value, value.IsWhollyKnown()
	}
	if !d.reportUnknownNames(expression) {
		d.reportHCL(codeExpression, pos(expression.Range()), faults)
	}
	return cty.DynamicVal, false
}

// reportUnknownNames says better than the library does which references are misspelt, and whether any is.
func (d *decoder) reportUnknownNames(expression hcl.Expression) (found bool) {
	for _, reference := range expression.Variables() {
		namespace, ok := d.scope.Variables[reference.RootName()]
		if !ok {
			d.errorf(codeExpression, pos(reference.SourceRange()), "unknown name %q", reference.RootName()).
				Helpf("Put a string in quotes. Variables are var.NAME, and locals are local.NAME.")
			found = true
			continue
		}
		if member, ok := memberOf(reference); ok && !namespace.Type().HasAttribute(member) {
			d.undeclared(reference, member, slices.Collect(maps.Keys(namespace.Type().AttributeTypes())))
			found = true
		}
	}
	return found
}

func (d *decoder) undeclared(reference hcl.Traversal, member string, known []string) {
	finding := d.errorf(codeExpression, pos(reference.SourceRange()), "%s.%s is not declared", reference.RootName(), member)
	if finding.Help = diag.Suggest(member, known); finding.Help == "" && reference.RootName() == "local" {
		finding.Helpf("A local is known only in the file that declares it.")
	}
}

// memberOf returns x for a reference that starts var.x or local["x"].
func memberOf(reference hcl.Traversal) (string, bool) {
	if len(reference) < 2 {
		return "", false
	}
	switch step := reference[1].(type) {
	case hcl.TraverseAttr:
		return step.Name, true
	case hcl.TraverseIndex:
		if step.Key.Type() == cty.String {
			return step.Key.AsString(), true
		}
	}
	return "", false
}
