package scenario

import (
	"cmp"
	"errors"

	"github.com/zclconf/go-cty/cty"

	"github.com/retrymesh/retrymesh/internal/load"
	"github.com/retrymesh/retrymesh/model"
)

var (
	paces         = []string{"rate", "at_once", "one_at_a_time"}
	trafficSchema = load.Schema{Name: "traffic", Label: "SERVICE", Repeats: true, Attributes: append([]string{"route", "background", "timeout"}, paces...)}
)

// traffic reads the traffic blocks of a file or a phase.
func (d decoder) traffic(parent load.Block) (all []Traffic) {
	parent.Each("traffic", func(b load.Block) {
		t := Traffic{
			At:      b.At(),
			Entry:   Entry{Service: b.Label().Text, Background: load.Get(b, "background", load.Boolean).Or(false)},
			Rate:    load.Get(b, "rate", rate).Or(0),
			Timeout: load.Get(b, "timeout", load.Duration).Or(0),
		}
		if service := d.service(b, b.Label()); t.Background {
			b.Refuse("a background job serves no route", "route")
		} else {
			t.Route = cmp.Or(route(b, service), model.CatchAllName)
		}
		if n := load.Get(b, "at_once", count); n != nil {
			t.Requests, t.Lanes = n.Value, n.Value
		}
		if n := load.Get(b, "one_at_a_time", count); n != nil {
			t.Requests, t.Lanes = n.Value, 1
		}
		requireOne(b, "traffic", "rate = 50", paces...)
		exclusive(b, paces...)
		all = append(all, t)
	})
	return all
}

func rate(value cty.Value) (float64, error) {
	n, err := number(value)
	if err == nil && (n < 0.001 || n > 100_000) {
		err = errors.New("expected from 0.001 to 100000 requests a second")
	}
	return n, err
}

func number(value cty.Value) (float64, error) {
	n, err := load.Number(value)
	if err != nil {
		return 0, err
	}
	f, _ := n.Float64()
	return f, nil
}
