package load

import (
	"errors"
	"fmt"
	"regexp"

	"github.com/zclconf/go-cty/cty"
)

const elementSize = 16

var (
	errLargeValue = fmt.Errorf("it makes a value of more than %d MiB", largestValue>>20)
	errLongList   = fmt.Errorf("it makes a list or map of more than %d elements", mostElements)
	errDeepValue  = fmt.Errorf("it makes a value that is nested more than %d deep", deepestNesting)
	errHugeNumber = errors.New("it uses a number whose exponent is beyond 300")
)

// sizeOf weighs a value as its text plus elementSize for each part. It stops as soon as a limit is passed.
func sizeOf(value cty.Value) (int, error) {
	var s scale
	s.add(value, 0)
	return s.size, s.err
}

type scale struct {
	size int
	err  error
}

func (s *scale) add(value cty.Value, depth int) {
	switch t := value.Type(); {
	case !value.IsKnown() || value.IsNull() || t.IsCollectionType() && value.LengthInt() == 0:
		s.addType(t, depth)
	case t == cty.String:
		s.fits(len(value.AsString()), depth)
	case t == cty.Number && isHugeNumber(value):
		s.err = errHugeNumber
	case !s.fits(0, depth) || !value.CanIterateElements():
	case value.LengthInt() > mostElements:
		s.err = errLongList
	default:
		for key, element := range value.Elements() {
			if t.IsObjectType() || t.IsMapType() {
				s.size += len(key.AsString())
			}
			if s.add(element, depth+1); s.err != nil {
				return
			}
		}
	}
}

// addType weighs what an empty or null value still carries.
func (s *scale) addType(t cty.Type, depth int) {
	switch {
	case !s.fits(0, depth):
	case t.IsCollectionType():
		s.addType(t.ElementType(), depth+1)
	case t.IsTupleType():
		for _, element := range t.TupleElementTypes() {
			s.addType(element, depth+1)
		}
	case t.IsObjectType():
		for _, attribute := range t.AttributeTypes() {
			s.addType(attribute, depth+1)
		}
	}
}

func (s *scale) fits(text, depth int) bool {
	switch s.size += elementSize + text; {
	case s.err != nil:
	case s.size > largestValue:
		s.err = errLargeValue
	case depth > deepestNesting:
		s.err = errDeepValue
	}
	return s.err == nil
}

var hugeNumberSyntax = regexp.MustCompile(`^[+-]?([0-9.]+[eEpP][+-]?[0-9]{4,}|[0-9.]{400,}.*)$`)

// isHugeNumber reports whether value is, or would convert to, a number that takes for ever to write out.
func isHugeNumber(value cty.Value) bool {
	switch {
	case !value.IsKnown() || value.IsNull():
		return false
	case value.Type() == cty.String:
		return hugeNumberSyntax.MatchString(value.AsString())
	case value.Type() == cty.Number:
		bits := value.AsBigFloat().MantExp(nil)
		return max(bits, -bits) > 1000
	}
	return false
}
