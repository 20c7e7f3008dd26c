// Command bench measures xds beside its baselines, and prints the tables of docs/performance.md. It needs Linux and an Envoy.
//
// This process is the proxies. Each server runs in another: xds itself, or this program again with a baseline's name.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"strconv"
	"strings"
	"syscall"

	"github.com/retrymesh/retrymesh/internal/meshgen"
)

var shapes = map[string]func(int) meshgen.Files{"cyclic": meshgen.Cyclic, "layered": meshgen.Layered, "hub": meshgen.Hub}

// bench is what every measurement shares.
type bench struct {
	xds, self string // programs
	rounds    int
	sample    *sample
	table     table
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run() (err error) {
	var b bench
	flag.StringVar(&b.xds, "xds", "bin/xds", "the `program` to measure")
	flag.IntVar(&b.rounds, "rounds", 5, "how many times each server is started; figures are medians")
	meshes := flag.String("meshes", "cyclic", "a `list` of cyclic, layered and hub")
	sizes := flag.String("services", "1000", "a `list` of the meshes' sizes")
	if flag.Parse(); flag.NArg() > 0 {
		return runBaseline(flag.Args())
	}
	if b.self, err = os.Executable(); err != nil {
		return err
	}
	debug.SetGCPercent(400) // the proxies share the machine with what is measured
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if b.sample, err = takeSample(ctx); err != nil {
		return fmt.Errorf("recording a real Envoy: %w", err)
	}
	defer b.table.write(os.Stdout)
	for shape := range strings.SplitSeq(*meshes, ",") {
		for size := range strings.SplitSeq(*sizes, ",") {
			services, err := strconv.Atoi(size)
			if err != nil || services < fewestServices || shapes[shape] == nil || b.rounds < 1 {
				return fmt.Errorf("cannot measure %d rounds on a %q mesh of %q services", b.rounds, shape, size)
			}
			if err := b.measure(ctx, shape, services); err != nil {
				return fmt.Errorf("%s mesh of %d: %w", shape, services, err)
			}
		}
	}
	return nil
}

func (b *bench) measure(ctx context.Context, shape string, services int) (err error) {
	folder, err := os.MkdirTemp("", "retrymesh-bench")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(folder)) }()
	whole, tenth := filepath.Join(folder, "whole"), filepath.Join(folder, "tenth")
	if err := errors.Join(os.Mkdir(whole, 0o755), os.Mkdir(tenth, 0o755), shapes[shape](services/10).Write(tenth)); err != nil {
		return err
	}
	m, err := writeMesh(whole, shapes[shape](services))
	if err != nil {
		return err
	}
	b.table.column(fmt.Sprint(shape, " ", services))
	for round := range b.rounds {
		fmt.Fprintf(os.Stderr, "%s mesh of %d services, round %d of %d\n", shape, services, round+1, b.rounds)
		if err := b.validate(ctx, m, tenth); err != nil {
			return err
		}
		if err := b.serve(ctx, m, round == b.rounds-1); err != nil {
			return err
		}
	}
	return nil
}
