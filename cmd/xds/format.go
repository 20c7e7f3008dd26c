package main

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// formatFlag is a --format flag that chooses how a T is written.
type formatFlag[T any] struct {
	chosen  string
	writers map[string]func(io.Writer, T) error
}

func addFormatFlag[T any](cmd *cobra.Command, fallback string, writers map[string]func(io.Writer, T) error) *formatFlag[T] {
	f := &formatFlag[T]{chosen: fallback, writers: writers}
	cmd.Flags().Var(f, "format", "one of "+strings.Join(f.names(), ", "))
	completeFlag(cmd, "format", cobra.FixedCompletions(f.names(), cobra.ShellCompDirectiveNoFileComp))
	return f
}

func (f *formatFlag[T]) names() []string { return slices.Sorted(maps.Keys(f.writers)) }
func (f *formatFlag[T]) String() string  { return f.chosen }
func (f *formatFlag[T]) Type() string    { return "format" }

func (f *formatFlag[T]) Set(name string) error {
	if f.writers[name] == nil {
		return fmt.Errorf("expected one of %s", strings.Join(f.names(), ", "))
	}
	f.chosen = name
	return nil
}

func (f *formatFlag[T]) write(cmd *cobra.Command, value T) error {
	return f.writers[f.chosen](cmd.OutOrStdout(), value)
}
