package main

import "context"

func (b *bench) validate(ctx context.Context, m *mesh) error {
	parsing, err := runToEnd(ctx, b.self, "parse", m.folder)
	if err != nil {
		return err
	}
	validating, err := runToEnd(ctx, b.xds, "validate", m.folder)
	if err != nil {
		return err
	}
	b.table.time("validate", validating.time)
	b.table.time("parsing alone", parsing.time)
	b.table.ratio("validate over parsing alone", float64(validating.time), float64(parsing.time))
	b.table.memory("validate's peak memory", validating.memory)
	return nil
}
