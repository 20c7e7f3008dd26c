package load

import (
	"fmt"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// meter bounds what one file's expressions may build and how long they may
// run: three lines of loops or thirty of doubling would exhaust any machine.
type meter struct {
	work  int
	fault error // why the expression under way was stopped
}

// The work of evaluating anything at all, and of failing to, in the bytes that sizeOf counts.
const stepCost, faultCost = 64, 1024

// metered is a part of an expression whose every result is weighed.
// HCL's nodes are a closed set, so it passes as one of them: a pair of parentheses.
type metered struct {
	*hclsyntax.ParenthesesExpr
	meter   *meter
	operand bool // a string here may be read as a number
}

func (e *metered) Value(scope *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	if e.meter.stopped() {
		return cty.DynamicVal, nil
	}
	value, faults := e.Expression.Value(scope)
	if !value.IsKnown() {
		value = cty.DynamicVal // its type could grow where its size cannot be seen
	}
	if e.meter.charge(value, len(faults), e.operand); e.meter.stopped() {
		return cty.DynamicVal, nil
	}
	return value, faults
}

func (m *meter) stopped() bool { return m.fault != nil }

func (m *meter) charge(value cty.Value, faults int, operand bool) {
	size, err := sizeOf(value)
	if t := value.Type(); t.IsTupleType() {
		size += t.Length() * t.Length() / 4 // making a list or set of it compares every pair of types
	}
	switch m.work += size + stepCost + faults*faultCost; {
	case m.stopped():
	case err != nil:
		m.fault = err
	case operand && isHugeNumber(value):
		m.fault = errHugeNumber
	case m.work > mostWork:
		m.fault = fmt.Errorf("the expressions of this file handle more than %d MiB", mostWork>>20)
	}
}

// attach returns an expression that is metered in all its parts. It changes the tree in place.
func (m *meter) attach(root hclsyntax.Expression) hclsyntax.Expression {
	_ = hclsyntax.VisitAll(root, func(node hclsyntax.Node) hcl.Diagnostics {
		switch e := node.(type) {
		case *hclsyntax.BinaryOpExpr:
			m.wrap(e.Op != hclsyntax.OpEqual && e.Op != hclsyntax.OpNotEqual, &e.LHS, &e.RHS)
		case *hclsyntax.UnaryOpExpr:
			m.wrap(true, &e.Val)
		case *hclsyntax.IndexExpr:
			m.wrap(true, &e.Key)
		case *hclsyntax.ConditionalExpr:
			m.wrap(false, &e.Condition, &e.TrueResult, &e.FalseResult)
		case *hclsyntax.ForExpr:
			m.wrap(false, &e.CollExpr, &e.KeyExpr, &e.ValExpr, &e.CondExpr)
		case *hclsyntax.SplatExpr:
			m.wrap(false, &e.Source, &e.Each)
		case *hclsyntax.FunctionCallExpr:
			m.wrapAll(e.Args)
		case *hclsyntax.TemplateExpr:
			m.wrapAll(e.Parts)
		case *hclsyntax.TupleConsExpr:
			m.wrapAll(e.Exprs)
		case *hclsyntax.ObjectConsExpr:
			for i := range e.Items {
				m.wrap(false, &e.Items[i].KeyExpr, &e.Items[i].ValueExpr)
			}
		case *hclsyntax.ScopeTraversalExpr:
			m.checkKeys(e.Traversal)
		case *hclsyntax.RelativeTraversalExpr:
			m.checkKeys(e.Traversal)
		}
		return nil
	})
	m.wrap(false, &root)
	return root
}

func (m *meter) wrap(operand bool, parts ...*hclsyntax.Expression) {
	for _, part := range parts {
		if _, done := (*part).(*metered); *part != nil && !done {
			*part = &metered{&hclsyntax.ParenthesesExpr{Expression: *part, SrcRange: (*part).Range()}, m, operand}
		}
	}
}

func (m *meter) wrapAll(parts []hclsyntax.Expression) {
	for i := range parts {
		m.wrap(false, &parts[i])
	}
}

// checkKeys looks at literal indexes, which are no expressions of their own.
func (m *meter) checkKeys(traversal hcl.Traversal) {
	for _, step := range traversal {
		if index, ok := step.(hcl.TraverseIndex); ok && isHugeNumber(index.Key) {
			m.fault = errHugeNumber
		}
	}
}
