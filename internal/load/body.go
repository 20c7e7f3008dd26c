package load

import (
	"slices"
	"strconv"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/retrymesh/retrymesh/internal/diag"
	"github.com/retrymesh/retrymesh/model"
)

// decoder reads one file.
type decoder struct {
	scope    *hcl.EvalContext
	meter    meter
	findings diag.List
}

func (d *decoder) errorf(code string, at model.Pos, format string, args ...any) *diag.Diagnostic {
	return d.findings.Add(diag.Errorf(code, at, format, args...))
}

// body is a block whose contents have been checked against its schema.
// A nil *body is a block that was not written: everything in it is unset.
type body struct {
	*decoder
	schema     *schema
	at         model.Pos
	label      model.Name
	layer      model.Layer // given to the settings read from it, and inherited by its blocks
	attributes map[string]*hcl.Attribute
	blocks     []*hcl.Block
	faulty     bool // it holds something that its schema does not allow
}

// open checks raw against s, and reports whatever does not belong there.
func (d *decoder) open(raw hcl.Body, s *schema) *body {
	b := &body{decoder: d, schema: s}
	faultsBefore := len(d.findings)
	if native, ok := raw.(*hclsyntax.Body); ok {
		b.takeNative(native)
	} else {
		b.takeJSON(raw)
	}
	b.faulty = len(d.findings) > faultsBefore
	return b
}

func (b *body) takeNative(raw *hclsyntax.Body) {
	b.attributes = make(map[string]*hcl.Attribute, len(raw.Attributes))
	for name, attribute := range raw.Attributes {
		switch child := b.schema.block(name); {
		case slices.Contains(b.schema.attributes, name):
			b.attributes[name] = attribute.AsHCLAttribute()
		case child != nil:
			b.errorf(codeUnknownAttr, pos(attribute.NameRange), "%s is a block, not an attribute", name).
				Helpf("Write it with no equals sign: %s { ... }", child.header())
		default:
			b.unknown(codeUnknownAttr, "attribute", name, attribute.NameRange)
		}
	}
	for _, block := range raw.Blocks {
		switch child := b.schema.block(block.Type); {
		case slices.Contains(b.schema.attributes, block.Type):
			b.errorf(codeUnknownBlock, pos(block.TypeRange), "%s is an attribute, not a block", block.Type).
				Helpf("Write it with an equals sign: %s = ...", block.Type)
		case child == nil:
			b.unknown(codeUnknownBlock, "block", block.Type, block.TypeRange)
		case child.label == "" && len(block.Labels) > 0:
			b.errorf(codeSyntax, pos(block.LabelRanges[0]), "a %s block takes no label", block.Type).
				Helpf("Write %s { ... }", child.header())
		case child.label != "" && len(block.Labels) != 1:
			b.errorf(codeSyntax, pos(block.DefRange()), "a %s block takes one label", block.Type).
				Helpf("Write %s { ... }", child.header())
		default:
			b.blocks = append(b.blocks, block.AsHCLBlock())
		}
	}
}

func (b *body) takeJSON(raw hcl.Body) {
	var wanted hcl.BodySchema
	for _, name := range b.schema.attributes {
		wanted.Attributes = append(wanted.Attributes, hcl.AttributeSchema{Name: name})
	}
	for _, child := range b.schema.blocks {
		header := hcl.BlockHeaderSchema{Type: child.name}
		if child.label != "" {
			header.LabelNames = []string{child.label}
		}
		wanted.Blocks = append(wanted.Blocks, header)
	}
	content, rest, faults := raw.PartialContent(&wanted)
	b.reportHCL(codeSyntax, pos(raw.MissingItemRange()), faults)
	b.attributes, b.blocks = content.Attributes, content.Blocks
	for name, attribute := range b.attributes {
		parse := b.parseTemplate
		if name == "type" { // a variable's, which JSON writes without ${}
			parse = b.parseExpression
		}
		attribute.Expr = b.native(attribute.Expr, parse)
	}
	if faults.HasErrors() {
		return
	}
	unknown, faults := rest.JustAttributes()
	b.reportHCL(codeSyntax, pos(raw.MissingItemRange()), faults)
	for name, attribute := range unknown {
		b.unknown(codeUnknownAttr, "name", name, attribute.NameRange)
	}
}

func (b *body) unknown(code, kind, name string, at hcl.Range) {
	if advice, ok := b.schema.misplaced[name]; ok {
		b.errorf(codeNotApplicable, pos(at), "%s does not belong here", name).Help = advice
		return
	}
	finding := b.errorf(code, pos(at), "unknown %s %q in %s", kind, name, b.schema.name)
	for _, child := range b.schema.blocks {
		if child.label == "" && slices.Contains(child.attributes, name) {
			finding.Helpf("It belongs in a %s block: %s { %s = ... }", child.name, child.name, name)
			return
		}
	}
	finding.Help = diag.Suggest(name, b.schema.names())
}

// each calls visit for every block of one kind, reporting any that repeats another.
func (b *body) each(name string, visit func(*body)) {
	if b == nil {
		return
	}
	s := b.schema.block(name)
	first := map[string]model.Pos{}
	for _, block := range b.blocks {
		if block.Type != name {
			continue
		}
		at, label := pos(block.DefRange), model.Name{}
		if s.label != "" {
			label = model.Name{Text: block.Labels[0], At: pos(block.LabelRanges[0])}
			if _, native := block.Body.(*hclsyntax.Body); !native {
				at = label.At
			}
		}
		if earlier, repeated := first[label.Text]; repeated && !s.repeats {
			b.findings.Add(duplicate(name, label.Text, at, earlier))
			continue
		}
		first[label.Text] = at
		child := b.open(block.Body, s)
		child.at, child.label, child.layer = at, label, b.layer
		visit(child)
	}
}

// child returns the block of a kind that is written at most once, or nil.
func (b *body) child(name string) (only *body) {
	b.each(name, func(child *body) { only = child })
	return only
}

// where returns the place of an attribute or block, and whether it is written.
func (b *body) where(name string) (model.Pos, bool) {
	if b == nil {
		return model.Pos{}, false
	}
	if b.states(name) {
		return pos(b.attributes[name].Range), true
	}
	for _, block := range b.blocks {
		if block.Type == name {
			return pos(block.DefRange), true
		}
	}
	return model.Pos{}, false
}

// states reports whether an attribute is written and not null, however faulty its value.
func (b *body) states(name string) bool {
	attribute := b.attributes[name]
	if attribute == nil {
		return false
	}
	value, faults, _ := b.compute(attribute.Expr)
	return faults.HasErrors() || !value.IsNull()
}

// require reports an attribute that is missing. A bad value is reported when it is read.
func (b *body) require(name, example string) {
	if !b.states(name) {
		b.errorf(codeMissing, b.at, "%s needs %s", b.schema.name, name).Helpf("For example: %s = %s", name, example)
	}
}

// refuse reports each of the names that is written although it could have no effect.
func (b *body) refuse(why string, names ...string) {
	for _, name := range names {
		if at, written := b.where(name); written {
			b.findings.Add(notApplicable(name, at, why))
		}
	}
}

func notApplicable(name string, at model.Pos, why string) *diag.Diagnostic {
	return diag.Errorf(codeNotApplicable, at, "%s would have no effect: %s", name, why).Helpf("Remove it.")
}

func duplicate(kind, label string, at, earlier model.Pos) *diag.Diagnostic {
	what := kind
	if label != "" {
		what += " " + strconv.Quote(label)
	}
	return diag.Errorf(codeDuplicate, at, "%s is declared twice", what).
		Notef(earlier, "first declared here").Helpf("Merge the two, or remove one.")
}
