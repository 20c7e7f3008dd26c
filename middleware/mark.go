package middleware

import "github.com/dunglas/httpsfv"

// mark is what a failed call's retrymesh-error header says. A missing or malformed one says nothing.
type mark struct {
	relayed, considered, notRetryable bool
}

func parseMark(lines []string) mark {
	dictionary, err := httpsfv.UnmarshalDictionary(lines)
	if err != nil {
		return mark{}
	}
	is := func(key string, want any) bool {
		member, _ := dictionary.Get(key)
		item, ok := member.(httpsfv.Item)
		return ok && item.Value == want
	}
	return mark{relayed: is("cause", httpsfv.Token("relayed")), considered: is("considered", true), notRetryable: is("retryable", false)}
}

// The classes of error. Any other has none.
const (
	classTimeout     = "timeout"
	classOverload    = "overload"
	classUnavailable = "unavailable"
	classInternal    = "internal"
)

// mark returns the retrymesh-error header for a request that has failed.
func (r *request) mark(class string) string {
	text := "cause=own"
	if r.relayed.Load() {
		text = "cause=relayed"
	}
	if class != "" {
		text += ", class=" + class
	}
	if r.notRetryable.Load() {
		text += ", retryable=?0"
	}
	return text
}
