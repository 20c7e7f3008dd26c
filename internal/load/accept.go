package load

import (
	"errors"
	"fmt"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/retrymesh/retrymesh/model"
)

// decodeAccept reads waivers. Whether their codes can be waived is for the rules to say.
func decodeAccept(b *body) model.Waivers {
	attribute, value, ok := b.evaluate("accept")
	if !ok {
		return nil
	}
	if t := value.Type(); !t.IsObjectType() && !t.IsMapType() {
		b.invalid("accept", pos(attribute.Expr.Range()), errors.New(`expected a reason for each code, like { amplification = "why" }`))
		return nil
	}
	places := map[string]model.Pos{}
	written, _ := hcl.ExprMap(attribute.Expr)
	for _, pair := range written {
		if key, _, _ := b.compute(pair.Key); key.Type() == cty.String && key.IsKnown() && !key.IsNull() {
			places[key.AsString()] = pos(pair.Key.Range())
		}
	}
	var waivers model.Waivers
	for key, reason := range value.Elements() {
		waiver := &model.Waiver{Code: key.AsString(), At: places[key.AsString()]}
		if waiver.At.IsZero() {
			waiver.At = pos(attribute.Range)
		}
		var err error
		if !reason.IsNull() {
			waiver.Reason, err = text(reason)
		}
		if reason.IsNull() || err != nil {
			b.invalid("accept", waiver.At, fmt.Errorf("%s needs a reason, in quotes", waiver.Code))
			continue
		}
		waivers = append(waivers, waiver)
	}
	return waivers
}
