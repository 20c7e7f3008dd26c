package load

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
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
	exhausted := d.meter.work > mostWork
	value, faults, err := d.compute(expression)
	if err != nil {
		if !exhausted {
			d.findings.Add(tooLarge(pos(expression.Range()), "this expression is too large: %v", err))
		}
		return cty.DynamicVal, false
	}
	if !faults.HasErrors() {
		return value, value.IsWhollyKnown()
	}
	if !d.reportUnknownNames(expression) {
		d.reportHCL(codeExpression, pos(expression.Range()), faults)
	}
	return cty.DynamicVal, false
}

// compute evaluates an expression and reports nothing. Its error is a limit that was passed.
func (d *decoder) compute(expression hcl.Expression) (value cty.Value, faults hcl.Diagnostics, err error) {
	defer func() {
		// cty panics at some arithmetic and conversions.
		if cause := recover(); cause != nil {
			value, faults = cty.DynamicVal, hcl.Diagnostics{{Severity: hcl.DiagError, Summary: fmt.Sprint("Cannot evaluate this: ", cause)}}
		}
		err, d.meter.fault = d.meter.fault, nil
	}()
	value, faults = d.meter.attach(d.native(expression, d.parseTemplate)).Value(d.scope)
	return value, faults, nil
}

// reportUnknownNames says better than the library does which names are misspelt, and whether any is.
func (d *decoder) reportUnknownNames(expression hcl.Expression) (found bool) {
	_ = hclsyntax.VisitAll(d.native(expression, d.parseTemplate), func(node hclsyntax.Node) hcl.Diagnostics {
		if call, ok := node.(*hclsyntax.FunctionCallExpr); ok {
			if _, known := functions[call.Name]; !known {
				advice := diag.Suggest(call.Name, slices.Collect(maps.Keys(functions)))
				d.errorf(codeExpression, pos(call.NameRange), "unknown function %q", call.Name).
					Help = cmp.Or(advice, "No function reads a file, the clock or the environment. Pass such values with --var.")
				found = true
			}
		}
		return nil
	})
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
		if step.Key.Type() == cty.String && !step.Key.IsNull() {
			return step.Key.AsString(), true
		}
	}
	return "", false
}
