package load

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/retrymesh/retrymesh/internal/diag"
)

// justAttributes returns a body that has no schema, such as locals, with its expressions in native syntax.
func (d *decoder) justAttributes(raw hcl.Body) hcl.Attributes {
	attributes, faults := raw.JustAttributes()
	d.reportHCL(codeSyntax, pos(raw.MissingItemRange()), faults)
	for _, attribute := range attributes {
		attribute.Expr = d.native(attribute.Expr, d.parseTemplate)
	}
	return attributes
}

// native turns a JSON expression into the native one that means the same, so
// that one set of limits holds for both. A string in it is read by parse.
func (d *decoder) native(expression hcl.Expression, parse func([]byte, string, hcl.Pos) hclsyntax.Expression) hclsyntax.Expression {
	if already, ok := expression.(hclsyntax.Expression); ok {
		return already
	}
	at := expression.Range()
	if elements, faults := hcl.ExprList(expression); !faults.HasErrors() {
		tuple := &hclsyntax.TupleConsExpr{SrcRange: at, OpenRange: at}
		for _, element := range elements {
			tuple.Exprs = append(tuple.Exprs, d.native(element, parse))
		}
		return tuple
	}
	if pairs, faults := hcl.ExprMap(expression); !faults.HasErrors() {
		object := &hclsyntax.ObjectConsExpr{SrcRange: at, OpenRange: at}
		for _, pair := range pairs {
			object.Items = append(object.Items, hclsyntax.ObjectConsItem{KeyExpr: d.native(pair.Key, parse), ValueExpr: d.native(pair.Value, parse)})
		}
		return object
	}
	value, _ := expression.Value(nil) // with no scope, a string is left as it is
	if value.Type() != cty.String {
		return &hclsyntax.LiteralValueExpr{Val: value, SrcRange: at}
	}
	inside := hcl.Pos{Line: at.Start.Line, Column: at.Start.Column + 1, Byte: at.Start.Byte + 1}
	parsed := parse([]byte(value.AsString()), at.Filename, inside)
	// An escaped line break moves the lines of what was parsed past the end of the string.
	if parsed.Range().End.Line > at.End.Line {
		return &hclsyntax.ParenthesesExpr{Expression: parsed, SrcRange: at}
	}
	return parsed
}

func (d *decoder) parseTemplate(text []byte, file string, start hcl.Pos) hclsyntax.Expression {
	return d.parseWith(hclsyntax.LexTemplate, hclsyntax.ParseTemplate, text, file, start)
}

func (d *decoder) parseExpression(text []byte, file string, start hcl.Pos) hclsyntax.Expression {
	return d.parseWith(hclsyntax.LexExpression, hclsyntax.ParseExpression, text, file, start)
}

// parseWith parses text that is not a file. If it is faulty, that is reported and its value is unknown.
func (d *decoder) parseWith(lex lexer, parse func([]byte, string, hcl.Pos) (hclsyntax.Expression, hcl.Diagnostics), text []byte, file string, start hcl.Pos) hclsyntax.Expression {
	at := hcl.Range{Filename: file, Start: start, End: start}
	fault := checkNesting(text, lex, file, start)
	if fault == nil {
		expression, faults := parse(text, file, start)
		if !faults.HasErrors() {
			return expression
		}
		fault = diag.Errorf(codeSyntax, pos(at), "%s", lowerFirst(faults[0].Summary)).Helpf("%s", faults[0].Detail)
	}
	d.findings.Add(fault).At = pos(at)
	return &hclsyntax.LiteralValueExpr{Val: cty.DynamicVal, SrcRange: at}
}

// isUnparsed reports whether an expression stands in for text whose fault has been reported.
func isUnparsed(expression hcl.Expression) bool {
	literal, ok := expression.(*hclsyntax.LiteralValueExpr)
	return ok && !literal.Val.IsKnown()
}
