// Package report writes findings and plans for people and programs, a file for each format.
package report

import (
	"encoding/json"
	"fmt"
	"io"

	"github.com/retrymesh/retrymesh/internal/diag"
	"github.com/retrymesh/retrymesh/internal/load"
)

// Validation is what validate found.
type Validation struct {
	Input    *load.Input
	Findings diag.List
	Valid    bool
}

func writeJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
