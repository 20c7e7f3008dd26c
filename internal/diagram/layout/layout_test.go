package layout

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestNothingOverlapsABox(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		widths := slices.Repeat([]float64{80}, 1+random.IntN(20))
		edges := make([]Edge, random.IntN(40))
		for i := range edges {
			edges[i] = Edge{random.IntN(len(widths)), random.IntN(len(widths)), random.IntN(2)}
		}
		l, err := Arrange(widths, edges)
		if err != nil {
			t.Fatal(err)
		}
		for i, box := range l.Boxes {
			if box.Y < BoxHeight/2 || box.Y > l.Height-BoxHeight/2 || box.Right > l.Width {
				t.Fatalf("%v: box %d is outside the picture", edges, i)
			}
			within := func(gap float64) func(Span) bool {
				return func(s Span) bool { return s.Left == box.Left && math.Abs(s.Y-box.Y) < gap }
			}
			if slices.ContainsFunc(l.Boxes[:i], within(BoxHeight)) || slices.ContainsFunc(slices.Concat(l.Edges...), within(BoxHeight/2)) {
				t.Fatalf("%v: box %d is overlapped", edges, i)
			}
		}
	}
}

func TestCrossingIsUndone(t *testing.T) {
	l, err := Arrange([]float64{9, 9, 9, 9}, []Edge{{From: 0, To: 3}, {From: 1, To: 2}})
	if err != nil {
		t.Fatal(err)
	}
	if b := l.Boxes; b[0].Y != b[3].Y || b[1].Y != b[2].Y || b[0].Right >= b[3].Left {
		t.Errorf("want two level edges that point right, got %v", b)
	}
}

func TestTooLarge(t *testing.T) {
	var edges []Edge
	for i := range 999 {
		edges = append(edges, Edge{From: i, To: i + 1}, Edge{From: i, To: 999})
	}
	if _, err := Arrange(slices.Repeat([]float64{9}, 1000), edges); !errors.Is(err, ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}
