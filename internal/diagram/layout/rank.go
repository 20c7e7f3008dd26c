package layout

import "slices"

// rank gives each box a column, so that edges point right unless they close a cycle, and are short.
func rank(boxes int, edges []Edge) []int {
	order := topological(boxes, edges)
	position := make([]int, boxes)
	for i, box := range order {
		position[box] = i
	}
	before, after := make([][]int, boxes), make([][]int, boxes)
	for _, e := range edges {
		a, b := e.From, e.To
		if position[a] > position[b] {
			a, b = b, a
		}
		if a != b {
			after[a], before[b] = append(after[a], b), append(before[b], a)
		}
	}
	ranks := make([]int, boxes)
	for _, box := range order {
		for _, other := range before[box] {
			ranks[box] = max(ranks[box], ranks[other]+1)
		}
	}
	// Each is now as far left as it can be. One with more edges out than in is better off on the right.
	for _, box := range slices.Backward(order) {
		if len(after[box]) > len(before[box]) {
			ranks[box] = ranks[slices.MinFunc(after[box], func(a, b int) int { return ranks[a] - ranks[b] })] - 1
		}
	}
	return ranks
}

// topological lists each box before those that it points to, as far as cycles allow.
func topological(boxes int, edges []Edge) []int {
	next, entered := make([][]int, boxes), make([]bool, boxes)
	for _, e := range edges {
		next[e.From], entered[e.To] = append(next[e.From], e.To), true
	}
	var order []int
	seen := make([]bool, boxes)
	var visit func(int)
	visit = func(box int) {
		if seen[box] {
			return
		}
		seen[box] = true
		for _, other := range next[box] {
			visit(other)
		}
		order = append(order, box)
	}
	// Sources first, so that a cycle is entered where its requests enter it.
	for _, inner := range []bool{false, true} {
		for box := range boxes {
			if entered[box] == inner {
				visit(box)
			}
		}
	}
	slices.Reverse(order)
	return order
}
