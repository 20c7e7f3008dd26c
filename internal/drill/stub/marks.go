package stub

import (
	"context"
	"regexp"

	"github.com/retrymesh/retrymesh/internal/drill/journal"
	"github.com/retrymesh/retrymesh/internal/drill/scenario"
)

// inMiddleware does work inside a protocol's middleware, which is shown count as the request's
// count of retries. The answer comes back unsent, with the mark that the middleware gave it.
type inMiddleware func(ctx context.Context, count string, work func(context.Context) answer) answer

// Neither parses as what it replaces.
const (
	garbledCount = "many"
	garbledMark  = "cause=???"
)

var cause = regexp.MustCompile(`\bcause=\w+`)

// tampering returns what becomes of an attempt's count and of its mark. A service that
// has not promised provenance is taken to keep neither.
func (h *host) tampering(attempt *journal.Attempt) (count, mark scenario.Tampering) {
	if !h.service.HasProvenance() {
		return scenario.Stripped, scenario.Stripped
	}
	fault := h.faultFor(h.faults.Load().list, attempt)
	return fault.Count, fault.Mark
}

// tampered returns a header's value once it has been tampered with. A header that is not there stays so.
func tampered(value string, how scenario.Tampering, garbled string) string {
	switch {
	case value == "" || how == "":
		return value
	case how == scenario.Stripped:
		return ""
	case how == scenario.Garbled:
		return garbled
	}
	return cause.ReplaceAllString(value, "cause="+string(how))
}
