package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/retrymesh/retrymesh/envoy"
	"github.com/retrymesh/retrymesh/internal/drill"
	"github.com/retrymesh/retrymesh/internal/drill/report"
	"github.com/retrymesh/retrymesh/internal/drill/rig"
	"github.com/retrymesh/retrymesh/internal/drill/verdict"
)

func drillCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "drill PATH...",
		Short: "Run the policy on real Envoys against stub services, and judge it",
		Long: `Run the policy on real Envoys against stub services, and judge it.

Everything runs on free loopback ports, whatever addresses the policy names.
With no --scenario and no --fail, each called service is failed in turn.
Envoy is taken from ENVOY_BIN, or else from PATH.`,
		Example: `  xds drill policies/chain --fail ledger --requests 10
  xds drill policies/shop
  xds drill policies/slow-provider --scenario policies/slow-provider/slowdown.drill.hcl --report drill.html`,
		Args: needPaths,
	}
	var flags drillFlags
	flags.register(cmd)
	trace := cmd.Flags().Bool("trace", false, "print every attempt that the costliest request caused")
	page := cmd.Flags().String("report", "", "also write one self-contained HTML `file`")
	format := addFormatFlag(cmd, "text", map[string]func(io.Writer, report.Drills) error{
		"text":  report.Text,
		"json":  report.JSON,
		"junit": report.JUnit,
	})
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		drills, err := flags.prepare(cmd, paths)
		if err != nil {
			return err
		}
		if err := checkWritable(*page); err != nil {
			return fmt.Errorf("--report: %w", err)
		}
		results, err := runDrills(cmd, drills, flags.workers)
		if err != nil {
			return err
		}
		all := report.Drills{Results: results, Sweep: flags.sweeps(), Trace: *trace}
		if err := format.write(cmd, all); err != nil {
			return err
		}
		if err := writePage(*page, all); err != nil {
			return fmt.Errorf("--report: %w", err)
		}
		switch all.Verdict() {
		case verdict.Fail:
			return errFailed
		case verdict.None:
			return errors.New("the load generator fell behind its schedule, so there is no verdict")
		}
		return nil
	}
	return cmd
}

func runDrills(cmd *cobra.Command, drills []*drill.Drill, workers int) (results []*drill.Result, err error) {
	binary, err := envoy.Find()
	if err != nil {
		return nil, err
	}
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	for i, d := range drills {
		result, err := d.Run(ctx, rig.Envoy{Binary: binary, Workers: workers}, func(text string) {
			if len(drills) > 1 {
				text = fmt.Sprintf("[%d/%d] %s", i+1, len(drills), text)
			}
			fmt.Fprintln(cmd.ErrOrStderr(), text)
		})
		switch {
		case ctx.Err() != nil:
			return nil, errors.New("interrupted; every proxy has been stopped, and there is no verdict")
		case err != nil:
			return nil, fmt.Errorf("the drill was abandoned: %w", err)
		}
		results = append(results, result)
	}
	fmt.Fprintln(cmd.ErrOrStderr())
	return results, nil
}

// checkWritable finds out before a long drill whether its report can be written, and changes nothing.
func checkWritable(path string) error {
	if path == "" {
		return nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err == nil {
		defer os.Remove(path)
	} else if errors.Is(err, fs.ErrExist) {
		file, err = os.OpenFile(path, os.O_WRONLY, 0)
	}
	if err != nil {
		return err
	}
	return file.Close()
}

func writePage(path string, drills report.Drills) error {
	if path == "" {
		return nil
	}
	var page bytes.Buffer
	if err := report.HTML(&page, drills); err != nil {
		return err
	}
	return os.WriteFile(path, page.Bytes(), 0o666)
}
