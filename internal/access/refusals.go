package access

import (
	"log/slog"
	"sync"
	"time"
)

const (
	repeatAfter = time.Minute
	mostReasons = 100 // in that time; clients choose the text of some
)

// Refusals logs why clients are turned away. They keep coming back, so it gives each reason once a minute.
type Refusals struct {
	Log *slog.Logger

	mu     sync.Mutex
	since  time.Time
	logged map[string]bool
}

// Note logs a refusal, with slog's attributes, unless it is a repeat.
func (r *Refusals) Note(reason string, attributes ...any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if time.Since(r.since) >= repeatAfter {
		r.since, r.logged = time.Now(), map[string]bool{}
	}
	if !r.logged[reason] && len(r.logged) < mostReasons {
		r.logged[reason] = true
		r.Log.Warn("proxy refused", append(attributes, "reason", reason)...)
	}
}
