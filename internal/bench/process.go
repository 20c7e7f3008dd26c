package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/retrymesh/retrymesh/envoy"
)

// patience bounds every wait. It is reached only when something is wrong.
const patience = 3 * time.Minute

// process is a program being measured.
type process struct {
	command *exec.Cmd
	log     envoy.Output
	exited  chan struct{}
}

func start(ctx context.Context, program string, args ...string) (*process, error) {
	p := &process{command: exec.CommandContext(ctx, program, args...), exited: make(chan struct{})}
	p.command.Stdout, p.command.Stderr = &p.log, &p.log
	if err := p.command.Start(); err != nil {
		return nil, err
	}
	go func() {
		_ = p.command.Wait() // failure tells how it ended
		close(p.exited)
	}()
	return p, nil
}

func (p *process) stop() {
	_ = p.command.Process.Kill() // fails only if it has ended already
	<-p.exited
}

func (p *process) failure() error {
	log := p.log.String()
	return fmt.Errorf("%s ended (%s): %s", p.command, p.command.ProcessState, log[max(0, len(log)-1000):])
}

func (p *process) awaitLog(text string) error {
	for deadline := time.Now().Add(patience); !strings.Contains(p.log.String(), text); {
		select {
		case <-p.exited:
			return p.failure()
		case now := <-time.After(10 * time.Millisecond):
			if now.After(deadline) {
				return fmt.Errorf("%s never logged %q", p.command, text)
			}
		}
	}
	return nil
}

// The measures of memory in /proc/PID/status.
const (
	resident = "VmRSS:"
	peak     = "VmHWM:"
)

// memory is in bytes, and 0 once the process has ended.
func (p *process) memory(measure string) int {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.command.Process.Pid))
	_, rest, _ := strings.Cut(string(status), measure)
	var kibibytes int
	_, _ = fmt.Sscan(rest, &kibibytes)
	return kibibytes << 10
}

// cpu sums what the scheduler has given the process's threads.
func (p *process) cpu() (total time.Duration) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", p.command.Process.Pid))
	for _, path := range threads {
		var ran time.Duration
		text, _ := os.ReadFile(path)
		_, _ = fmt.Sscan(string(text), &ran)
		total += ran
	}
	return total
}

// cost is what a piece of work took.
type cost struct {
	time   time.Duration
	memory int
}

// runToEnd polls for the peak of memory, since the kernel's own account of a child's starts from its parent's.
func runToEnd(ctx context.Context, program string, args ...string) (c cost, err error) {
	began := time.Now()
	p, err := start(ctx, program, args...)
	if err != nil {
		return c, err
	}
	for {
		select {
		case <-time.After(5 * time.Millisecond):
			c.memory = max(c.memory, p.memory(peak))
		case <-p.exited:
			if c.time = time.Since(began); !p.command.ProcessState.Success() {
				return c, p.failure()
			}
			return c, nil
		}
	}
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}
