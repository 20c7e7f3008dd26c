package model

import (
	"cmp"
	"fmt"
)

// Pos is a stretch of a policy file. The zero Pos stands for a built-in value.
type Pos struct {
	File         string
	Line, Column int // of the first character, from 1
	Start, End   int // byte offsets
}

// IsZero reports whether p is nowhere.
func (p Pos) IsZero() bool { return p.File == "" }

func (p Pos) String() string {
	switch {
	case p.IsZero():
		return "built-in"
	case p.Line == 0:
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Compare orders positions by file, then by place in the file.
func (p Pos) Compare(q Pos) int {
	return cmp.Or(cmp.Compare(p.File, q.File), cmp.Compare(p.Line, q.Line), cmp.Compare(p.Column, q.Column))
}

// Layer is where a call setting was written. A higher layer overrides a lower one.
type Layer uint8

// The layers, lowest first.
const (
	BuiltIn Layer = iota
	InDefaults
	InCallers
	InCallersRoute
	InDependency
	InDependencyRoute
)

// ByCaller reports whether the calling team wrote the setting for this very dependency.
func (l Layer) ByCaller() bool { return l >= InDependency }

func (l Layer) String() string {
	return [...]string{"built-in", "defaults", "callers", "callers route", "dependency", "dependency route"}[l]
}

// Setting is a value that remembers where it was written. A nil *Setting is
// unset, which is neither Off nor zero: it lets a lower layer show through.
type Setting[T any] struct {
	Value T
	Off   bool // written as "off"
	Layer Layer
	At    Pos
}

// Default returns a built-in setting.
func Default[T any](value T) *Setting[T] { return &Setting[T]{Value: value} }

// On reports whether s has a value.
func (s *Setting[T]) On() bool { return s != nil && !s.Off }

// Or returns the value of s, or fallback if it is unset or off.
func (s *Setting[T]) Or(fallback T) T {
	if s.On() {
		return s.Value
	}
	return fallback
}

// Pos returns where s was written, which is nowhere if it is unset.
func (s *Setting[T]) Pos() Pos {
	if s == nil {
		return Pos{}
	}
	return s.At
}
