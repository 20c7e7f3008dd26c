package main

import "context"

// validate also measures a mesh a tenth the size, in the same minute, since a shared machine's speed drifts.
func (b *bench) validate(ctx context.Context, m *mesh, tenth string) error {
	parsing, err := runToEnd(ctx, b.self, "parse", m.folder)
	if err != nil {
		return err
	}
	validating, err := runToEnd(ctx, b.xds, "validate", m.folder)
	if err != nil {
		return err
	}
	small, err := runToEnd(ctx, b.xds, "validate", tenth)
	if err != nil {
		return err
	}
	b.table.time("validate", validating.time)
	b.table.time("parsing alone", parsing.time)
	b.table.ratio("validate over parsing alone", float64(validating.time), float64(parsing.time))
	b.table.memory("validate's peak memory", validating.memory)
	b.table.ratio("validate over a tenth of the mesh, time", float64(validating.time), float64(small.time))
	b.table.ratio("validate over a tenth of the mesh, memory", float64(validating.memory), float64(small.memory))
	return nil
}
