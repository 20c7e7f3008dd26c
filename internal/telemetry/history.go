package telemetry

import "time"

const (
	// Window is about how far back recent figures go.
	Window = slots * slotTime

	slots    = 6
	slotTime = 5 * time.Second // Envoy's flush interval
)

// history is one dependency's figures: in all, and in a ring of the latest few seconds.
type history struct {
	total Figures
	slots [slots]slot
}

type slot struct {
	Figures
	number      int64
	flushes     int
	first, last time.Time
}

func slotNumber(t time.Time) int64 { return t.UnixNano() / int64(slotTime) }

func (h *history) add(figures *Figures, now time.Time) {
	number := slotNumber(now)
	s := &h.slots[number%slots]
	if s.number != number {
		*s = slot{number: number, first: now}
	}
	s.flushes++
	s.last = now
	s.add(figures)
	h.total.add(figures)
}

// recent takes its span from the flushes rather than the clock, or rates would dip while each flush is awaited.
func (h *history) recent(now time.Time) (sum Figures, span time.Duration) {
	var first, last time.Time
	flushes := 0
	for number := slotNumber(now) - slots + 1; number <= slotNumber(now); number++ {
		if s := &h.slots[number%slots]; s.number == number {
			if flushes == 0 {
				first = s.first
			}
			last = s.last
			flushes += s.flushes
			sum.add(&s.Figures)
		}
	}
	span = last.Sub(first)
	span += span / time.Duration(max(1, flushes-1)) // for the time that the first flush covers
	return sum, max(span, slotTime)
}
