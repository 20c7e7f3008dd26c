package load

import (
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/retrymesh/retrymesh/internal/diag"
	"github.com/retrymesh/retrymesh/model"
)

// Envoy's timers count whole milliseconds, and its headers hold about 24 days of them.
const longestDuration = 20 * 24 * time.Hour

// largestCount keeps counts within what Envoy's 32-bit fields hold.
const largestCount = 1_000_000_000

var errNullElement = errors.New("the list holds a null")

func text(value cty.Value) (string, error) {
	if value.Type() != cty.String {
		return "", fmt.Errorf("expected a string in quotes, not a %s", value.Type().FriendlyName())
	}
	if strings.TrimSpace(value.AsString()) == "" {
		return "", errors.New("it is empty")
	}
	return value.AsString(), nil
}

func name(value cty.Value, at model.Pos) (model.Name, error) {
	s, err := text(value)
	return model.Name{Text: s, At: at}, err
}

func boolean(value cty.Value) (bool, error) {
	converted, err := convert.Convert(value, cty.Bool)
	if err != nil {
		return false, errors.New("expected true or false")
	}
	return converted.True(), nil
}

// number also takes a string of digits, since every --var starts as a string.
func number(value cty.Value) (*big.Float, error) {
	if isHugeNumber(value) {
		return nil, errHugeNumber
	}
	converted, err := convert.Convert(value, cty.Number)
	if err != nil {
		if value.Type() == cty.String {
			if digits, ok := strings.CutSuffix(value.AsString(), "%"); ok {
				return nil, fmt.Errorf("write the number alone, with no quotes or percent sign: %s", strings.TrimSpace(digits))
			}
			return nil, fmt.Errorf("expected a plain number, not %q", value.AsString())
		}
		return nil, fmt.Errorf("expected a number, not a %s", value.Type().FriendlyName())
	}
	return converted.AsBigFloat(), nil
}

func integer(least, most int) parser[int] {
	return func(value cty.Value) (int, error) {
		n, err := number(value)
		if err != nil {
			return 0, err
		}
		i, accuracy := n.Int64()
		if accuracy != big.Exact || i < int64(least) || i > int64(most) {
			return 0, fmt.Errorf("expected a whole number from %d to %d", least, most)
		}
		return int(i), nil
	}
}

var count = integer(1, largestCount)

// limit is a count of calls or connections. Envoy takes 0 literally, where other proxies take it for no limit.
func limit(value cty.Value) (int, error) {
	if n, err := number(value); err == nil && n.Sign() == 0 {
		return 0, errors.New(`0 would refuse every call; write "off" for no limit`)
	}
	return count(value)
}

func percent(value cty.Value) (float64, error) {
	n, err := number(value)
	if err != nil {
		return 0, err
	}
	f, _ := n.Float64()
	if f < 0 || f > 100 {
		return 0, errors.New("expected a number from 0 to 100")
	}
	return f, nil
}

func duration(value cty.Value) (time.Duration, error) {
	d, err := durationOrZero(value)
	if err == nil && d == 0 {
		return 0, errors.New(`it must be at least "1ms"`)
	}
	return d, err
}

func durationOrZero(value cty.Value) (time.Duration, error) {
	if value.Type() == cty.Number {
		n, _ := value.AsBigFloat().Float64()
		return 0, fmt.Errorf(`a duration is a string with a unit, like "%gs" or "%[1]gms"`, n)
	}
	s, err := text(value)
	if err != nil {
		return 0, err
	}
	d, err := time.ParseDuration(s)
	switch {
	case err != nil:
		return 0, fmt.Errorf(`%q is not a duration: write a number and a unit (ms, s, m or h) with no space, like "850ms"`, s)
	case d < 0:
		return 0, errors.New("it is negative")
	case d > longestDuration:
		return 0, fmt.Errorf("the longest is %q", strconv.Itoa(int(longestDuration.Hours()))+"h")
	case d%time.Millisecond != 0:
		return 0, errors.New("proxies keep time in whole milliseconds")
	}
	return d, nil
}

func oneOf[T ~string](choices ...T) parser[T] {
	return func(value cty.Value) (T, error) {
		s, err := text(value)
		if err != nil || slices.Contains(choices, T(s)) {
			return T(s), err
		}
		known := make([]string, len(choices))
		for i, choice := range choices {
			known[i] = string(choice)
		}
		return "", unknownChoice(s, known)
	}
}

func unknownChoice(s string, known []string) error {
	if nearest := diag.Nearest(s, known); nearest != "" {
		return fmt.Errorf("unknown value %q; did you mean %q?", s, nearest)
	}
	return fmt.Errorf("unknown value %q; expected one of %s", s, strings.Join(known, ", "))
}
