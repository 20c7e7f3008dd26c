package report

import (
	"cmp"
	"strings"

	"github.com/retrymesh/retrymesh/internal/drill/measure"
)

// markNotes says what provenance's headers held on a step, in the order in which they were written.
func markNotes(m measure.Marks) (notes []string) {
	switch {
	case m.CountLost:
		notes = append(notes, "count "+m.Count+", lost here")
	case m.Count != "":
		notes = append(notes, "count "+m.Count)
	}
	switch {
	case m.TrueMark != "":
		notes = append(notes, "mark: "+cmp.Or(m.Mark, "none"), "true mark: "+m.TrueMark)
	case m.Mark != "":
		notes = append(notes, "mark: "+m.Mark)
	}
	switch added, kept := strings.CutPrefix(m.ReceivedMark, m.Mark+", "); {
	case kept:
		notes = append(notes, "proxy added: "+added)
	case m.ReceivedMark != "" && m.ReceivedMark != m.Mark:
		notes = append(notes, "proxy wrote: "+m.ReceivedMark)
	}
	return notes
}
