package load

import (
	"fmt"
	"maps"

	"github.com/zclconf/go-cty/cty"

	"github.com/retrymesh/retrymesh/internal/diag"
	"github.com/retrymesh/retrymesh/model"
)

// This file lends the decoder to HCL files that are not policies, so that their faults are told the same way.

// Schema is what one kind of block may hold.
type Schema struct {
	Name       string
	Label      string // what its one label is, or "" if it has none
	Repeats    bool   // with the same label
	Attributes []string
	Blocks     []Schema
}

func (s Schema) compile() *schema {
	compiled := &schema{name: s.Name, label: s.Label, repeats: s.Repeats, attributes: s.Attributes}
	for _, block := range s.Blocks {
		compiled.blocks = append(compiled.blocks, block.compile())
	}
	return compiled
}

// Block is a file, or a block in one, whose contents have been checked against its schema.
type Block struct{ body *body }

// ReadFile reads one file as a policy's would be read.
func ReadFile(name string) (File, error) {
	file, err := readFile(name)
	if err != nil {
		return file, fmt.Errorf("%s: %w", name, cause(err))
	}
	return file, nil
}

// Decode gives a file to visit unless it does not parse, and returns every fault. The file can also have locals, and use names.
func Decode(file File, s Schema, names map[string]cty.Value, visit func(Block)) diag.List {
	d := &decoder{scope: newScope(cty.EmptyObjectVal)}
	maps.Copy(d.scope.Variables, names)
	if raw := d.parse(file); raw != nil {
		compiled := s.compile()
		compiled.blocks = append(compiled.blocks, localsSchema)
		top := d.open(raw, compiled)
		top.at = model.Pos{File: file.Name}
		decodeLocals(top)
		visit(Block{top})
	}
	return d.findings.Sorted()
}

// At is the place of the block's header.
func (b Block) At() model.Pos { return b.body.at }

// Label is the block's one label.
func (b Block) Label() model.Name { return b.body.label }

// Intact reports whether the block holds only names that it may. If not, what it lacks may only be misspelt.
func (b Block) Intact() bool { return !b.body.faulty }

// Each visits every block of one kind.
func (b Block) Each(name string, visit func(Block)) {
	b.body.each(name, func(child *body) { visit(Block{child}) })
}

// Where returns the place of an attribute or block, and whether it is written.
func (b Block) Where(name string) (model.Pos, bool) { return b.body.where(name) }

// Refuse reports each of the names that is written although it could have no effect.
func (b Block) Refuse(why string, names ...string) { b.body.refuse(why, names...) }

// Errorf reports a fault.
func (b Block) Errorf(code string, at model.Pos, format string, args ...any) *diag.Diagnostic {
	return b.body.errorf(code, at, format, args...)
}

// Get returns an attribute, or nil if it is unset or faulty.
func Get[T any](b Block, name string, parse func(cty.Value) (T, error)) *model.Setting[T] {
	return read(b.body, name, parse)
}

// GetSome is Get for a list that may not be empty.
func GetSome[T any](b Block, name string, parse func(cty.Value) (T, error)) *model.Setting[[]T] {
	return readSome(b.body, name, "Leave it out.", func(value cty.Value, _ model.Pos) (T, error) { return parse(value) })
}

// Parsers for Get.
var (
	Text           = text
	Boolean        = boolean
	Number         = number
	Integer        = integer
	Percent        = percent
	Duration       = duration
	DurationOrZero = durationOrZero
)

// OneOf is a parser for Get.
func OneOf[T ~string](choices ...T) func(cty.Value) (T, error) { return oneOf(choices...) }

// The codes of faults that other files share with policies.
const (
	CodeMissing        = codeMissing
	CodeInvalidValue   = codeInvalidValue
	CodeNotApplicable  = codeNotApplicable
	CodeUnknownService = codeUnknownService
	CodeUnknownRoute   = codeUnknownRoute
	CodeConflicting    = codeConflictingAttr
)
