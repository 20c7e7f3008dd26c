package scenario

import (
	"github.com/retrymesh/retrymesh/internal/load"
	"github.com/retrymesh/retrymesh/model"
)

// markSettings are the attributes of a fault that only provenance gives a meaning.
var markSettings = []string{"mark", "count", "not_retryable"}

// decodeMarks reads what a fault does to provenance, once the rest of it is known. The service may be nil.
func decodeMarks(b load.Block, f *Fault, service *model.Service) {
	f.Mark = load.Get(b, "mark", load.OneOf(Stripped, Garbled, Own, Relayed)).Or("")
	f.Count = load.Get(b, "count", load.OneOf(Stripped, Garbled)).Or("")
	f.NotRetryable = load.Get(b, "not_retryable", onlyTrue).Or(false)
	switch {
	case f.Down: // refused with everything else that needs a request
		return
	case service != nil && !service.HasProvenance():
		b.Refuse(service.Name+" does not set provenance = true", markSettings...)
		return
	}
	beforeCalls := (f.Answers() || f.Reset) && len(written(b, "after_calls")) == 0 && b.Intact()
	if beforeCalls {
		b.Refuse("without after_calls it fails before it makes a call", "count")
	}
	switch {
	case f.Reset:
		b.Refuse("a reset carries no mark", "mark", "not_retryable")
	case f.Mark == Own && beforeCalls:
		b.Refuse("an error that comes before any call is marked own already", "mark")
	case f.Mark == Stripped || f.Mark == Garbled:
		b.Refuse("it is written in the mark, which is "+string(f.Mark), "not_retryable")
	}
}
