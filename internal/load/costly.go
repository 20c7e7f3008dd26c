package load

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

// The meter sees a function's result only once it is built. These functions can
// build far more than they are given, so each call is judged beforehand.

// bounded refuses a call whose estimated cost is well beyond the largest value.
func bounded(f function.Function, cost func(args []cty.Value) int) function.Function {
	return function.New(&function.Spec{
		Params:   f.Params(),
		VarParam: f.VarParam(),
		Type:     function.StaticReturnType(cty.DynamicPseudoType),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			if !cty.TupleVal(args).IsWhollyKnown() {
				return cty.DynamicVal, nil
			}
			if cost(args) > affordable {
				return cty.NilVal, errors.New("its result would be too large")
			}
			return f.Call(args)
		},
	})
}

const affordable, unaffordable = 4 * largestValue, affordable + 1

func weight(values ...cty.Value) (total int) {
	for _, value := range values {
		size, _ := sizeOf(value)
		total += size
	}
	return total
}

func length(value cty.Value) int {
	if value.IsNull() || !value.CanIterateElements() {
		return 1
	}
	return value.LengthInt()
}

func productCost(args []cty.Value) int {
	combinations, each := 1, 0
	for _, arg := range args {
		combinations = min(combinations*max(1, length(arg)), unaffordable)
		each += weight(arg) / max(1, length(arg))
	}
	return combinations * each
}

func distinctCost(args []cty.Value) int { return length(args[0]) * weight(args[0]) / elementSize }

func joinCost(args []cty.Value) (cost int) {
	for _, list := range args[1:] {
		cost += length(list) * weight(args[0])
	}
	return cost
}

func replaceCost(args []cty.Value) int {
	return strings.Count(args[0].AsString(), args[1].AsString()) * len(args[2].AsString())
}

func indentCost(args []cty.Value) int {
	spaces, _ := args[0].AsBigFloat().Int64()
	return int(min(spaces, unaffordable)) * (1 + strings.Count(args[1].AsString(), "\n"))
}

func regexCost(args []cty.Value) int { return weight(args[0]) * weight(args[1]) / elementSize }

func decodeCost(args []cty.Value) int {
	if checkJSONNesting(File{Text: []byte(args[0].AsString())}) != nil {
		return unaffordable
	}
	return 0
}

var (
	wideVerb    = regexp.MustCompile(`%[^a-zA-Z%]*[0-9]{4}`)
	numericVerb = regexp.MustCompile(`%[^a-zA-Z%]*[bdoxXeEfgG]`)
)

func formatCost(args []cty.Value) int {
	format, rows, row := args[0].AsString(), 1, 0
	if wideVerb.MatchString(format) {
		return unaffordable
	}
	for _, arg := range args[1:] {
		cells := []cty.Value{arg}
		if !arg.IsNull() && arg.CanIterateElements() {
			cells = arg.AsValueSlice()
		}
		if numericVerb.MatchString(format) && slices.ContainsFunc(cells, isHugeNumber) {
			return unaffordable
		}
		rows, row = max(rows, len(cells)), max(row, weight(arg)/max(1, len(cells)))
	}
	return rows * (len(format) + strings.Count(format, "%")*row)
}

// numbersCost is for functions whose arguments may have been strings until they were converted.
func numbersCost(args []cty.Value) int {
	if slices.ContainsFunc(args, isHugeNumber) {
		return unaffordable
	}
	return 0
}
