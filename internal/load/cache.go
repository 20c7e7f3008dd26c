package load

import (
	"bytes"
	"io/fs"
	"maps"
	"slices"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/retrymesh/retrymesh/internal/diag"
)

// coarsestClock is how long after a write some file systems would give another the same time.
const coarsestClock = 2 * time.Second

// Cache spares a reload the files that have not changed. Its results are those
// of [Read] and [Load]. The zero Cache is ready; it is not for concurrent use.
type Cache struct {
	read      map[string]readFileAt
	decoded   map[string]decodedFile
	variables *settledVariables

	Parsed int // files parsed by the last Load
}

type readFileAt struct {
	File
	stamp stamp
}

type decodedFile struct {
	text []byte
	*policyFile
}

// Forget makes the next reading and loading start afresh.
func (c *Cache) Forget() { *c = Cache{} }

// file returns a file's contents, from the last reading if it cannot have changed since, and notes them in next.
func (c *Cache) file(path string, info fs.FileInfo, next map[string]readFileAt) (File, error) {
	now, known := stampOf(info)
	if last, ok := c.read[path]; ok && known && last.stamp == now {
		next[path] = last
		return last.File, nil
	}
	settled := known && time.Since(time.Unix(0, now.changed)) > coarsestClock
	file, err := readFile(path)
	if settled && err == nil {
		next[path] = readFileAt{file, now}
	}
	return file, err
}

// stamp changes whenever a file does. No program can set the time in it back, as it can the time of modification.
type stamp struct {
	device, inode uint64
	size, changed int64
}

type settledVariables struct {
	from     Input // just what bears on them
	value    cty.Value
	findings diag.List
}

// settleVariables resolves the variables if their sources have changed, and drops every decoded file if their values have.
func (c *Cache) settleVariables(in *Input) *settledVariables {
	from := Input{VarFiles: in.VarFiles, Vars: in.Vars, SpareVars: in.SpareVars}
	for _, file := range in.Policies {
		// Most files declare none, and need not be parsed twice.
		if bytes.Contains(file.Text, []byte(variableSchema.name)) {
			from.Policies = append(from.Policies, file)
		}
	}
	same := func(a, b File) bool { return a.Name == b.Name && bytes.Equal(a.Text, b.Text) }
	last := c.variables
	if last != nil && slices.EqualFunc(last.from.Policies, from.Policies, same) && slices.EqualFunc(last.from.VarFiles, from.VarFiles, same) &&
		maps.Equal(last.from.Vars, from.Vars) && last.from.SpareVars == from.SpareVars {
		return last
	}
	c.variables = &settledVariables{from: from}
	c.variables.value = resolveVariables(&from, &c.variables.findings)
	if last != nil && !last.value.RawEquals(c.variables.value) {
		c.decoded = nil
	}
	return c.variables
}
