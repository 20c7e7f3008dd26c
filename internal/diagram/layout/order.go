package layout

import (
	"cmp"
	"slices"
)

const sweeps = 24

// order sorts each column by where its neighbours are, back and forth, and keeps the order with the fewest crossings.
func (g grid) order() {
	for _, column := range g {
		number(column)
	}
	best, fewest := g.clone(), g.crossings()
	for sweep := 0; sweep < sweeps && fewest > 0; sweep++ {
		side, columns := left, slices.All(g)
		if sweep%2 == 1 {
			side, columns = right, slices.Backward(g)
		}
		for _, column := range columns {
			for _, s := range column {
				s.y = s.pull(s.sides[side])
			}
			slices.SortStableFunc(column, func(a, b *slot) int { return cmp.Compare(a.y, b.y) })
			number(column)
			untangle(column)
		}
		if crossings := g.crossings(); crossings < fewest {
			best, fewest = g.clone(), crossings
		}
	}
	copy(g, best)
}

// number spreads a column evenly between 0 and 1, so that short and long columns compare.
func number(column []*slot) {
	for i, s := range column {
		s.y = (float64(i) + 0.5) / float64(len(column))
	}
}

// pull is the mean height of some neighbours, or the slot's own if there are none.
func (s *slot) pull(neighbours []*slot) float64 {
	if len(neighbours) == 0 {
		return s.y
	}
	sum := 0.0
	for _, n := range neighbours {
		sum += n.y
	}
	return sum / float64(len(neighbours))
}

// untangle swaps adjacent slots where that saves crossings.
func untangle(column []*slot) {
	const passes = 4
	for range passes {
		for i := 1; i < len(column); i++ {
			if a, b := column[i-1], column[i]; tangles(b, a) < tangles(a, b) {
				column[i-1], column[i], a.y, b.y = b, a, b.y, a.y
			}
		}
	}
}

// tangles counts the crossings between the edges of two slots if upper is above lower.
func tangles(upper, lower *slot) (n int) {
	for side := range upper.sides {
		for _, a := range upper.sides[side] {
			for _, b := range lower.sides[side] {
				if a.y > b.y {
					n++
				}
			}
		}
	}
	return n
}

func (g grid) crossings() (n int) {
	for _, column := range g {
		var ends []float64 // of the edges that start higher up, sorted
		for _, s := range column {
			for _, next := range s.sides[right] {
				notBelow, _ := slices.BinarySearch(ends, next.y+1e-9)
				n += len(ends) - notBelow
			}
			for _, next := range s.sides[right] {
				i, _ := slices.BinarySearch(ends, next.y)
				ends = slices.Insert(ends, i, next.y)
			}
		}
	}
	return n
}

func (g grid) clone() grid {
	copied := make(grid, len(g))
	for i, column := range g {
		copied[i] = slices.Clone(column)
	}
	return copied
}
