package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
)

// table gathers samples, in a column for each mesh.
type table struct {
	columns []string
	rows    []*row
}

type row struct {
	label, format string
	samples       map[string][]float64 // by column
}

// column starts the one to which samples go.
func (t *table) column(name string) { t.columns = append(t.columns, name) }

func (t *table) add(label, format string, value float64) {
	i := slices.IndexFunc(t.rows, func(r *row) bool { return r.label == label })
	if i < 0 {
		i, t.rows = len(t.rows), append(t.rows, &row{label, format, map[string][]float64{}})
	}
	column := t.columns[len(t.columns)-1]
	t.rows[i].samples[column] = append(t.rows[i].samples[column], value)
}

func (t *table) time(label string, d time.Duration) { t.add(label+", ms", "%.1f", d.Seconds()*1000) }
func (t *table) memory(label string, bytes int)     { t.add(label+", MiB", "%.0f", float64(bytes)/(1<<20)) }
func (t *table) count(label string, n int)          { t.add(label, "%.0f", float64(n)) }
func (t *table) ratio(label string, a, b float64)   { t.add(label, "%.2f", a/b) }

// write gives each cell's median, and its range if the samples differ, in Markdown.
func (t *table) write(w io.Writer) {
	fmt.Fprintf(w, "| | %s |\n|%s\n", strings.Join(t.columns, " | "), strings.Repeat("---|", len(t.columns)+1))
	for _, r := range t.rows {
		cells := []string{r.label}
		for _, column := range t.columns {
			cells = append(cells, r.cell(column))
		}
		fmt.Fprintf(w, "| %s |\n", strings.Join(cells, " | "))
	}
}

func (r *row) cell(column string) string {
	samples := slices.Sorted(slices.Values(r.samples[column]))
	if len(samples) == 0 {
		return ""
	}
	at := func(i int) string { return fmt.Sprintf(r.format, samples[i]) }
	least, median, most := at(0), at(len(samples)/2), at(len(samples)-1)
	if least == most {
		return median
	}
	return fmt.Sprintf("%s (%s to %s)", median, least, most)
}
