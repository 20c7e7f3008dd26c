package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/retrymesh/retrymesh/internal/drill"
	"github.com/retrymesh/retrymesh/internal/drill/measure"
	"github.com/retrymesh/retrymesh/internal/drill/scenario"
)

// A panel is drawn in a box this size, which the page stretches to its column.
const panelWidth, panelHeight = 1000.0, 100.0

// chartRow is one quantity over time: a panel for each arm, all on the same scales.
type chartRow struct {
	Title  string
	Keys   []layer
	Top    float64
	Panels []panel
}

type panel struct {
	Layers []layer
	Bands  []band
	End    measure.Millis
}

// layer is an area under a stepped line.
type layer struct {
	Class, Name, Path string
	values            func(measure.Timeline) []int
}

// band marks a phase that has a fault, in percent of the panel's width.
type band struct {
	Name        string
	Left, Width float64
}

// chart shows rates for traffic that has one, and running totals for a burst.
func chart(result *drill.Result) []chartRow {
	steady := slices.ContainsFunc(result.Scenario.Phases, func(p scenario.Phase) bool {
		return slices.ContainsFunc(p.Traffic, func(t scenario.Traffic) bool { return t.Rate > 0 })
	})
	hits := layer{Class: "hits", values: func(t measure.Timeline) []int { return t.Hits }}
	rows := []chartRow{newRow(result, "Attempts that have reached "+result.Watched, runningTotal, hits)}
	if steady {
		rows = []chartRow{
			newRow(result, "Users’ requests a second", perSecond,
				layer{Class: "failed", Name: "failed", values: func(t measure.Timeline) []int { return t.Sent }},
				layer{Class: "served", Name: "served", values: func(t measure.Timeline) []int { return t.Served }}),
			newRow(result, "Attempts a second at "+result.Watched, perSecond, hits),
		}
	}
	if result.Scenario.Stubs[result.Watched].Slots > 0 {
		rows = append(rows, newRow(result, "Queue at "+result.Watched, asCounted,
			layer{Class: "queue", values: func(t measure.Timeline) []int { return t.Queue }}))
	}
	return rows
}

// scaling gives the height of step i.
type scaling func(counts []int, i int, arm *measure.Arm) float64

func asCounted(counts []int, i int, _ *measure.Arm) float64 { return float64(counts[i]) }

func perSecond(counts []int, i int, arm *measure.Arm) float64 {
	step := arm.Timeline.Step
	// The last step may be short, though not so short that one request looks like a storm.
	width := max(step/2, min(step, arm.Total.End-measure.Millis(i)*step))
	return float64(counts[i]) * 1000 / float64(width)
}

func runningTotal(counts []int, i int, _ *measure.Arm) (total float64) {
	for _, n := range counts[:i+1] {
		total += float64(n)
	}
	return total
}

func newRow(result *drill.Result, title string, scale scaling, layers ...layer) chartRow {
	row := chartRow{Title: title, Keys: layers}
	heights := func(l layer, arm *measure.Arm) []float64 {
		counts := l.values(arm.Timeline)
		all := make([]float64, len(counts))
		for i := range counts {
			all[i] = scale(counts, i, arm)
		}
		return all
	}
	for _, arm := range result.Arms {
		row.Top = max(row.Top, slices.Max(heights(layers[0], arm))) // the others lie within the first
	}
	row.Top = roundUp(row.Top)
	end := slices.MaxFunc(result.Arms, func(a, b *measure.Arm) int { return cmp.Compare(a.Total.End, b.Total.End) }).Total.End
	for _, arm := range result.Arms {
		p := panel{End: end}
		for _, l := range layers {
			l.Path = steppedArea(heights(l, arm), panelWidth*float64(arm.Timeline.Step/end), row.Top)
			p.Layers = append(p.Layers, l)
		}
		for i, phase := range arm.Phases {
			if len(result.Scenario.Phases[i].Faults) > 0 && arm.Name != scenario.Control {
				if i == len(arm.Phases)-1 {
					phase.End = end // nothing lifts its faults
				}
				p.Bands = append(p.Bands, band{"fault: " + phase.Name, 100 * float64(phase.Start/end), 100 * float64((phase.End-phase.Start)/end)})
			}
		}
		row.Panels = append(row.Panels, p)
	}
	return row
}

func steppedArea(heights []float64, stepWidth, top float64) string {
	var path strings.Builder
	fmt.Fprintf(&path, "M0 %g", panelHeight)
	for i, height := range heights {
		fmt.Fprintf(&path, "V%.1fH%.1f", panelHeight*(1-height/top), min(panelWidth, float64(i+1)*stepWidth))
	}
	fmt.Fprintf(&path, "V%gZ", panelHeight)
	return path.String()
}

// roundUp returns a round number that leaves some room above a value, for the phases' names.
func roundUp(value float64) float64 {
	value = max(1.15*value, 10)
	decade := math.Pow(10, math.Floor(math.Log10(value)))
	for _, multiple := range []float64{1, 1.2, 1.6, 2, 3, 4, 6, 8} {
		if value <= multiple*decade {
			return math.Round(multiple * decade)
		}
	}
	return 10 * decade
}
