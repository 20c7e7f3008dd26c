package control

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/retrymesh/retrymesh/internal/compile"
	"github.com/retrymesh/retrymesh/internal/load"
)

const (
	// quietPeriod is how long the files must stay the same to be taken as whole.
	quietPeriod = 80 * time.Millisecond
	// wary takes its place when they look half-written, which a valid policy can.
	wary = 700 * time.Millisecond
)

// reading is the files at one time, or why they could not be read.
type reading struct {
	in  *load.Input
	err error
	at  time.Time // when it began

	compiled *compile.Result // nil until it is
}

// settleTime is longer when a file that is being served has gone, or is only the start of what it was.
func (r reading) settleTime(served *load.Input) time.Duration {
	if r.in == nil {
		return wary
	}
	for _, old := range slices.Concat(served.Policies, served.VarFiles) {
		before, now := bytes.TrimSpace(old.Text), bytes.TrimSpace(r.in.Text(old.Name))
		if len(now) < len(before) && bytes.HasPrefix(before, now) {
			return wary
		}
	}
	return quietPeriod
}

func (r reading) same(other reading) bool {
	if r.in == nil || other.in == nil {
		return r.in == other.in && fmt.Sprint(r.err) == fmt.Sprint(other.err)
	}
	a, b := *r.in, *other.in
	a.Folders, b.Folders = nil, nil
	return reflect.DeepEqual(a, b)
}
