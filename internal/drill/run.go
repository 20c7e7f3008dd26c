package drill

import (
	"context"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/retrymesh/retrymesh/internal/drill/journal"
	"github.com/retrymesh/retrymesh/internal/drill/measure"
	"github.com/retrymesh/retrymesh/internal/drill/rig"
	"github.com/retrymesh/retrymesh/internal/drill/scenario"
	"github.com/retrymesh/retrymesh/internal/drill/stub"
	"github.com/retrymesh/retrymesh/internal/drill/traffic"
	"github.com/retrymesh/retrymesh/internal/drill/verdict"
	"github.com/retrymesh/retrymesh/internal/telemetry"
)

// run is one arm with its stubs and proxies.
type run struct {
	measure.Run
	ports rig.Ports
	mesh  rig.Mesh
	stubs *stub.Fleet

	links   []measure.Link
	trouble error // from the proxies' scripts
}

// play runs some arms side by side. A proxy that dies ends them all.
func play(ctx context.Context, arms []measure.Run, envoy rig.Envoy, progress func(string)) ([]*run, error) {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	// Whatever fails after an interrupt or a proxy's death only follows from it.
	blame := func(err error) error {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(100 * time.Millisecond): // its connections close before its exit is reported
			return err
		}
	}
	var (
		runs  []*run
		names []string
	)
	for _, arm := range arms {
		r := &run{Run: arm, mesh: rig.Mesh{Envoy: envoy, Died: abort}}
		defer r.stop()
		if err := r.start(ctx); err != nil {
			return nil, blame(err)
		}
		runs, names = append(runs, r), append(names, string(arm.Arm))
	}
	group, playing := errgroup.WithContext(ctx)
	for i, r := range runs {
		tell := func(string) {}
		if i == 0 { // the others keep step
			tell = func(text string) { progress(strings.Join(names, ", ") + ": " + text) }
		}
		group.Go(func() error { return r.play(playing, tell) })
	}
	if err := group.Wait(); err != nil || ctx.Err() != nil {
		return nil, blame(err)
	}
	return runs, nil
}

func (r *run) start(ctx context.Context) (err error) {
	r.Journal = journal.New(r.Work.Scenario.Seed)
	r.mesh.Ports, r.mesh.Plan, r.mesh.Layout = &r.ports, r.Work.Plan, rig.Layout{}
	for _, service := range r.Work.Services {
		if r.mesh.Layout[service.Name], err = r.ports.Place(service, r.Work.Hosts(service)); err != nil {
			return err
		}
		if r.Work.Proxied(service) {
			r.mesh.Proxied = append(r.mesh.Proxied, service.Name)
		}
	}
	if r.stubs, err = stub.Start(r.Work, r.mesh.Layout, r.Journal); err != nil {
		return err
	}
	return r.mesh.Start(ctx)
}

func (r *run) stop() {
	r.mesh.Stop()
	if r.stubs != nil {
		r.stubs.Stop()
	}
	r.ports.Release()
}

func (r *run) play(ctx context.Context, progress func(string)) error {
	player := traffic.Player{Journal: r.Journal, Send: r.stubs.Send, Begin: func(phase scenario.Phase) error {
		progress("phase " + phase.String())
		return r.stubs.SetFaults(phase.Faults)
	}}
	finished := make(chan error)
	go func() { finished <- player.Play(ctx, r.Work.Scenario.Phases) }()
	for ticks := time.Tick(5 * time.Second); ; {
		select {
		case <-ticks:
			progress(fmt.Sprintf("%d requests sent in %s", r.Journal.Sent(), r.Journal.Now().Round(time.Second)))
		case err := <-finished:
			if err != nil {
				return err
			}
			r.stubs.Halt()
			return r.readCounters(ctx)
		}
	}
}

// readCounters gives the proxies a moment to agree with the stubs, since they count a call just after it has ended.
func (r *run) readCounters(ctx context.Context) error {
	for giveUp := time.Now().Add(3 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		counts := map[string][]map[string]telemetry.Counts{}
		for _, service := range r.mesh.Proxied {
			var err error
			if counts[service], err = r.mesh.Counts(ctx, service); err != nil {
				return err
			}
		}
		if r.links = r.Links(counts); verdict.Counters(r.Arm, r.links).Verdict == verdict.Pass || time.Now().After(giveUp) {
			r.trouble = r.mesh.CheckScripts(ctx)
			return nil
		}
	}
}
