package load

import (
	"maps"
	"regexp"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/retrymesh/retrymesh/internal/diag"
	"github.com/retrymesh/retrymesh/model"
)

var variableSchema = &schema{name: "variable", label: "NAME", attributes: []string{"type", "default", "description"}}

var variableHeader = regexp.MustCompile(`variable[ \t]+"([^"\n]+)"`)

type variable struct {
	at      model.Pos
	kind    cty.Type
	value   cty.Value // cty.NilVal until it has one
	valueAt model.Pos
}

// variables are shared by all files, so they are settled before any file is decoded.
type variables struct {
	decoder
	declared map[string]*variable
	unparsed []string // named in files that do not parse
	spare    bool     // see [Options.SpareVars]
}

// resolveVariables returns the object that expressions know as var. A faulty variable is unknown in it.
func resolveVariables(in *Input, findings *diag.List) cty.Value {
	v := variables{decoder: decoder{scope: newScope(cty.EmptyObjectVal)}, declared: map[string]*variable{}, spare: in.SpareVars}
	for _, file := range in.Policies {
		v.declare(file)
	}
	for _, file := range in.VarFiles {
		v.assignFromFile(file)
	}
	for _, name := range slices.Sorted(maps.Keys(in.Vars)) {
		v.assignFromFlag(name, in.Vars[name])
	}
	values := make(map[string]cty.Value, len(v.declared))
	for _, name := range v.unparsed {
		values[name] = cty.DynamicVal
	}
	for name, declared := range v.declared {
		values[name] = v.settle(name, declared)
	}
	*findings = append(*findings, v.findings...)
	return cty.ObjectVal(values)
}

func (v *variables) declare(file File) {
	var quiet decoder // decodeFile reports the faults of the file as a whole
	raw := quiet.parse(file)
	if raw == nil {
		// Its variables are unknown rather than undeclared, or every use of them would be a fault too.
		for _, match := range variableHeader.FindAllSubmatch(file.Text, -1) {
			v.unparsed = append(v.unparsed, string(match[1]))
		}
		return
	}
	top := quiet.open(raw, fileSchema)
	top.decoder = &v.decoder
	top.each(variableSchema.name, func(b *body) {
		if earlier := v.declared[b.label.Text]; earlier != nil {
			v.findings.Add(duplicate("variable", b.label.Text, b.at, earlier.at))
			return
		}
		v.declared[b.label.Text] = decodeVariable(b)
	})
}

func decodeVariable(b *body) *variable {
	declared := &variable{at: b.at, kind: cty.DynamicPseudoType}
	read(b, "description", text)
	if attribute := b.attributes["type"]; attribute != nil && !isUnparsed(attribute.Expr) {
		kind, faults := typeexpr.TypeConstraint(attribute.Expr)
		b.reportHCL(codeVariable, b.at, faults)
		declared.kind = kind
	}
	if attribute := b.attributes["default"]; attribute != nil {
		declared.value, _ = b.value(attribute.Expr)
		declared.valueAt = pos(attribute.Range)
	}
	return declared
}

func (v *variables) assignFromFile(file File) {
	raw := v.parse(file)
	if raw == nil {
		return
	}
	attributes := v.justAttributes(raw)
	for _, name := range slices.Sorted(maps.Keys(attributes)) {
		attribute := attributes[name]
		if declared := v.lookUp(name, pos(attribute.NameRange)); declared != nil {
			declared.value, _ = v.value(attribute.Expr)
			declared.valueAt = pos(attribute.Range)
		}
	}
}

// assignFromFlag takes the text as a string, unless the variable is a collection: then it is HCL.
func (v *variables) assignFromFlag(name, text string) {
	flag := model.Pos{File: "--var " + name}
	declared := v.lookUp(name, flag)
	if declared == nil {
		return
	}
	declared.value, declared.valueAt = cty.StringVal(text), declared.at
	if declared.kind.IsPrimitiveType() || declared.kind == cty.DynamicPseudoType {
		return
	}
	declared.value, _ = v.value(v.parseExpression([]byte(text), flag.File, hcl.InitialPos))
}

func (v *variables) lookUp(name string, at model.Pos) *variable {
	declared := v.declared[name]
	if declared == nil && !v.spare && !slices.Contains(v.unparsed, name) {
		v.errorf(codeVariable, at, "a value is given for %q, which no variable block declares", name).
			Help = diag.Suggest(name, slices.Collect(maps.Keys(v.declared)))
	}
	return declared
}

func (v *variables) settle(name string, declared *variable) cty.Value {
	if declared.value == cty.NilVal {
		v.errorf(codeVariable, declared.at, "variable %q has no value", name).
			Helpf("Give it a default, or pass --var %s=... or --var-file.", name)
		return cty.DynamicVal
	}
	value, err := convert.Convert(declared.value, declared.kind)
	if err != nil {
		v.errorf(codeVariable, declared.valueAt, "the value of variable %q does not fit its type: %v", name, err)
		return cty.DynamicVal
	}
	return value
}
