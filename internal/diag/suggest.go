package diag

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agext/levenshtein"
)

// Nearest returns the known name that name is most likely a slip for, or "".
func Nearest(name string, known []string) string {
	best, limit := "", max(2, len(name)/3)
	name = strings.ToLower(name)
	for _, candidate := range known {
		if gap := len(candidate) - len(name); gap > limit || -gap > limit {
			continue
		}
		distance := levenshtein.Distance(name, strings.ToLower(candidate), nil)
		if distance < limit || distance == limit && (best == "" || candidate < best) {
			best, limit = candidate, distance
		}
	}
	return best
}

// Suggest is a sentence that offers the nearest known name, or else lists them if they are few.
func Suggest(name string, known []string) string {
	const mostListed = 16
	if nearest := Nearest(name, known); nearest != "" {
		return fmt.Sprintf("Did you mean %q?", nearest)
	}
	if len(known) == 0 || len(known) > mostListed {
		return ""
	}
	return "Expected one of: " + strings.Join(slices.Sorted(slices.Values(known)), ", ") + "."
}
