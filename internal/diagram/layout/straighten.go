package layout

import (
	"math"
	"slices"
)

// straighten moves each slot towards its neighbours, keeping the order of its column, and returns the height of it all.
func (g grid) straighten() float64 {
	for _, column := range g {
		settle(column, func(*slot) float64 { return 0 })
	}
	for range sweeps {
		for _, column := range g {
			settle(column, func(s *slot) float64 { return s.pull(slices.Concat(s.sides[:]...)) })
		}
	}
	slots := slices.Concat(g...)
	top, height := math.Inf(1), 0.0
	for _, s := range slots {
		top = min(top, s.y-s.room()/2)
	}
	for _, s := range slots {
		s.y = math.Round(s.y - top)
		height = max(height, s.y+s.room()/2)
	}
	return height
}

func (s *slot) room() float64 {
	if s.width == 0 {
		return laneGap
	}
	return BoxHeight + boxGap
}

// settle puts a column's slots as near to where they want to be as their room
// allows. Slots that would overlap move as one run, to the mean of their wishes.
func settle(column []*slot, wish func(*slot) float64) {
	type run struct{ sum, size float64 }
	var runs []run
	offsets, used := make([]float64, len(column)), 0.0
	for i, s := range column {
		offsets[i], used = used+s.room()/2, used+s.room()
		r := run{wish(s) - offsets[i], 1}
		for len(runs) > 0 {
			last := runs[len(runs)-1]
			if last.sum/last.size <= r.sum/r.size {
				break
			}
			r, runs = run{r.sum + last.sum, r.size + last.size}, runs[:len(runs)-1]
		}
		runs = append(runs, r)
	}
	i := 0
	for _, r := range runs {
		for range int(r.size) {
			column[i].y = r.sum/r.size + offsets[i]
			i++
		}
	}
}
