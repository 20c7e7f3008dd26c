package load

import (
	"bytes"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/retrymesh/retrymesh/internal/diag"
	"github.com/retrymesh/retrymesh/model"
)

// HCL's parsers and evaluator recurse without limit, and Go cannot recover from
// a stack overflow. So depth is measured before they see the text.

type lexer func([]byte, string, hcl.Pos) (hclsyntax.Tokens, hcl.Diagnostics)

var closers = map[hclsyntax.TokenType]hclsyntax.TokenType{
	hclsyntax.TokenOBrace:          hclsyntax.TokenCBrace,
	hclsyntax.TokenOBrack:          hclsyntax.TokenCBrack,
	hclsyntax.TokenOParen:          hclsyntax.TokenCParen,
	hclsyntax.TokenTemplateInterp:  hclsyntax.TokenTemplateSeqEnd,
	hclsyntax.TokenTemplateControl: hclsyntax.TokenTemplateSeqEnd,
}

// deepeners are the characters with which a token that adds depth can start.
const deepeners = "{[(!?.+-*/%<>=&|"

// checkNesting returns a finding if native syntax is nested too deeply or has too long a number.
func checkNesting(text []byte, lex lexer, file string, start hcl.Pos) *diag.Diagnostic {
	if plainlyShallow(text) {
		return nil
	}
	type level struct {
		closer hclsyntax.TokenType
		base   int  // the depth just inside it
		byLine bool // a line's end ends an expression, as a comma does
	}
	tokens, _ := lex(text, file, start)
	open, depth := []level{{closer: hclsyntax.TokenEOF, byLine: true}}, 0
	for i, token := range tokens[:len(tokens)-1] {
		inner := &open[len(open)-1]
		switch kind := token.Type; {
		case closers[kind] != 0:
			depth++
			open = append(open, level{closers[kind], depth, kind == hclsyntax.TokenOBrace && !startsFor(tokens[i+1:])})
		case kind == inner.closer:
			depth, open = inner.base, open[:len(open)-1]
			if kind == hclsyntax.TokenCBrace {
				depth--
			}
		case kind == hclsyntax.TokenComma, inner.byLine && endsLine(token):
			depth = inner.base
		case kind == hclsyntax.TokenNumberLit && len(token.Bytes) > longestNumber:
			return numberTooLong(pos(token.Range))
		case isOperator(token):
			depth++
		}
		if depth > deepestNesting {
			return tooDeep(pos(token.Range))
		}
	}
	return nil
}

// plainlyShallow spares most files a second pass of the lexer.
func plainlyShallow(text []byte) bool {
	marks, digits := 0, 0
	for _, c := range text {
		if digits++; !inNumber(c) {
			digits = 0
		}
		if c != '=' && strings.IndexByte(deepeners, c) >= 0 {
			marks++
		}
		if marks > deepestNesting || digits > longestNumber {
			return false
		}
	}
	return marks+bytes.Count(text, []byte("==")) <= deepestNesting
}

func inNumber(c byte) bool { return '0' <= c && c <= '9' || c == '.' || c == 'e' || c == 'E' }

func isOperator(token hclsyntax.Token) bool {
	switch token.Type {
	case hclsyntax.TokenQuotedLit, hclsyntax.TokenStringLit, hclsyntax.TokenComment, hclsyntax.TokenEqual, hclsyntax.TokenOHeredoc:
		return false
	}
	return len(token.Bytes) > 0 && strings.IndexByte(deepeners, token.Bytes[0]) >= 0
}

func endsLine(token hclsyntax.Token) bool {
	return token.Type == hclsyntax.TokenNewline || token.Type == hclsyntax.TokenComment && bytes.HasSuffix(token.Bytes, []byte("\n"))
}

func startsFor(tokens hclsyntax.Tokens) bool {
	for _, token := range tokens {
		if token.Type != hclsyntax.TokenNewline && token.Type != hclsyntax.TokenComment {
			return string(token.Bytes) == "for"
		}
	}
	return false
}

// checkJSONNesting is checkNesting for JSON. The templates in its strings are checked when they are parsed.
func checkJSONNesting(file File) *diag.Diagnostic {
	var open []byte
	quoted, escaped, digits := false, false, 0
	for i, c := range file.Text {
		if digits++; quoted || !inNumber(c) {
			digits = 0
		}
		switch {
		case quoted:
			quoted, escaped = c >= ' ' && (escaped || c != '"'), c == '\\' && !escaped
		case c == '"':
			quoted, escaped = true, false
		case c == '{':
			open = append(open, '}')
		case c == '[':
			open = append(open, ']')
		case len(open) > 0 && c == open[len(open)-1]:
			open = open[:len(open)-1]
		}
		if len(open) > deepestNesting {
			return tooDeep(file.posAt(i))
		}
		if digits > longestNumber {
			return numberTooLong(file.posAt(i))
		}
	}
	return nil
}

func tooDeep(at model.Pos) *diag.Diagnostic {
	return tooLarge(at, "this is nested more than %d deep", deepestNesting).
		Helpf("Brackets and operators both count. Look for a bracket that is never closed, or move part of the expression into a local.")
}

func numberTooLong(at model.Pos) *diag.Diagnostic {
	return tooLarge(at, "this number has more than %d digits", longestNumber)
}
