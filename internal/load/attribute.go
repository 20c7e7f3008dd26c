package load

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/retrymesh/retrymesh/model"
)

// parser turns a known, non-null value into a T. Its error completes the sentence "invalid timeout: ...".
type parser[T any] func(cty.Value) (T, error)

// evaluate returns an attribute's value. Like one that is not written, a null or faulty one has none.
func (b *body) evaluate(name string) (*hcl.Attribute, cty.Value, bool) {
	if b == nil || b.attributes[name] == nil {
		return nil, cty.NilVal, false
	}
	attribute := b.attributes[name]
	value, ok := b.value(attribute.Expr)
	return attribute, value, ok && !value.IsNull()
}

// read returns an attribute as a setting, or nil if it is unset or faulty.
func read[T any](b *body, name string, parse parser[T]) *model.Setting[T] {
	attribute, value, ok := b.evaluate(name)
	if !ok {
		return nil
	}
	parsed, err := parse(value)
	if err != nil {
		b.invalid(name, pos(attribute.Expr.Range()), err)
		return nil
	}
	return &model.Setting[T]{Value: parsed, Layer: b.layer, At: pos(attribute.Range)}
}

// readOrOff is read for an attribute that may also be "off".
func readOrOff[T any](b *body, name string, parse parser[T]) *model.Setting[T] {
	off := false
	setting := read(b, name, func(value cty.Value) (parsed T, err error) {
		if off = value.RawEquals(cty.StringVal("off")); off {
			return parsed, nil
		}
		return parse(value)
	})
	if setting != nil {
		setting.Off = off
	}
	return setting
}

// readList reads a list, or a single value as a list of one, placing each element as exactly as it can.
// It returns nil if the attribute is unset or any element is faulty.
func readList[T any](b *body, name string, parse func(cty.Value, model.Pos) (T, error)) *model.Setting[[]T] {
	attribute, value, ok := b.evaluate(name)
	if !ok {
		return nil
	}
	values := []cty.Value{value}
	if t := value.Type(); t.IsTupleType() || t.IsListType() || t.IsSetType() {
		values = value.AsValueSlice()
	}
	written, _ := hcl.ExprList(attribute.Expr)
	list := make([]T, 0, len(values))
	for i, value := range values {
		at := pos(attribute.Expr.Range())
		if len(written) == len(values) {
			at = pos(written[i].Range())
		}
		if value.IsNull() {
			b.invalid(name, at, errNullElement)
			continue
		}
		element, err := parse(value, at)
		if err != nil {
			b.invalid(name, at, err)
			continue
		}
		list = append(list, element)
	}
	if len(list) < len(values) {
		return nil
	}
	return &model.Setting[[]T]{Value: list, Layer: b.layer, At: pos(attribute.Range)}
}

// readSome is readList for a list that makes no sense empty; instead is the advice for one that is.
func readSome[T any](b *body, name, instead string, parse func(cty.Value, model.Pos) (T, error)) *model.Setting[[]T] {
	list := readList(b, name, parse)
	if list != nil && len(list.Value) == 0 {
		b.errorf(codeInvalidValue, list.At, "invalid %s: the list is empty", name).Help = instead
		return nil
	}
	return list
}

func (d *decoder) invalid(name string, at model.Pos, err error) {
	d.errorf(codeInvalidValue, at, "invalid %s: %v", name, err)
}
