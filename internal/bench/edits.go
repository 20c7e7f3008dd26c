package main

import "time"

const (
	// debounce is the least that xds waits, on purpose, between a write and taking the files as whole.
	debounce = 90 * time.Millisecond
	// afterwards is how long stray responses are listened for.
	afterwards = 300 * time.Millisecond
)

func (b *bench) edits(s *trial, m *mesh) error {
	lessDebounce := func(written time.Time) (time.Time, error) { return written.Add(debounce), nil }
	// The file is polled, as Kubernetes is watched, so the clock starts when the server knows.
	whenDiscovered := func(time.Time) (time.Time, error) {
		report, err := s.landed()
		if err != nil {
			return time.Time{}, err
		}
		return report.Discovery[0].Changed, nil
	}
	turn := 0
	for _, c := range []struct {
		name  string
		edit  edit
		times int
		start func(written time.Time) (time.Time, error)
	}{
		{"one route edited", m.oneRoute(), 15, lessDebounce},
		{"one listed endpoint edited", m.oneListedEndpoint(), 9, lessDebounce},
		{"one discovered endpoint changed", m.oneDiscoveredEndpoint(), 9, whenDiscovered},
		{"every file edited", m.everyFile(), 3, lessDebounce},
	} {
		pause(s.ctx, rest)
		for range c.times {
			turn++
			before := s.cpu()
			written, err := s.apply(c.edit, turn)
			if err != nil {
				return err
			}
			pause(s.ctx, afterwards)
			heard, cpu := s.take(), s.cpu()-before
			began, err := c.start(written)
			if err != nil {
				return err
			}
			b.table.time(c.name, heard.last.Sub(began))
			b.table.time(c.name+", CPU time", cpu)
			b.table.count(c.name+", streams woken", len(heard.streams))
			b.table.count(c.name+", resources sent", heard.resources)
			b.table.count(c.name+", bytes sent", heard.bytes)
		}
	}
	b.table.memory("memory after the edits", s.memory(resident))
	return nil
}
