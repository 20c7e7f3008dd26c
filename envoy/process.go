package envoy

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/retrymesh/retrymesh/model"
)

// Command says how to run an Envoy.
type Command struct {
	Binary  string
	Config  []byte        // a bootstrap, in YAML
	Admin   model.Address // as in Config
	Workers int           // 1 if 0
}

// Process is a running Envoy.
type Process struct {
	Log       Output // its own messages
	AccessLog Output

	admin   model.Address
	command *exec.Cmd
	exited  chan struct{}
}

// Start runs an Envoy. It makes no file, and does not outlive this process.
func Start(c Command) (*Process, error) {
	p := &Process{admin: c.Admin, exited: make(chan struct{})}
	p.command = exec.Command(c.Binary, "--config-yaml", string(c.Config), "--concurrency", strconv.Itoa(max(1, c.Workers)),
		"--disable-hot-restart", "--log-level", "warn", "--file-flush-interval-msec", "50")
	p.command.Stdout, p.command.Stderr, p.command.SysProcAttr = &p.AccessLog, &p.Log, childAttributes()
	if err := p.command.Start(); err != nil {
		return nil, fmt.Errorf("cannot run Envoy: %w", err)
	}
	go func() {
		_ = p.command.Wait() // Err tells how it ended
		close(p.exited)
	}()
	return p, nil
}

// PID returns the process's id.
func (p *Process) PID() int { return p.command.Process.Pid }

// Exited is closed when the process has ended.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// Err says how the process ended, or is nil while it runs.
func (p *Process) Err() error {
	select {
	case <-p.exited:
		return fmt.Errorf("its Envoy ended (%s)%s", p.command.ProcessState, p.lastWords())
	default:
		return nil
	}
}

func (p *Process) lastWords() string {
	const most = 400
	log := strings.TrimSpace(p.Log.String())
	line := log[strings.LastIndexByte(log, '\n')+1:]
	if line == "" {
		return ""
	}
	return "; its log ends: " + line[:min(len(line), most)]
}

// Stop ends the process and waits for it.
func (p *Process) Stop() {
	_ = p.command.Process.Kill() // fails only if it has ended already
	<-p.exited
}

// WaitReady returns once the Envoy has its config and is listening.
func (p *Process) WaitReady(ctx context.Context) error {
	for {
		if _, err := p.Admin(ctx, "/ready"); err == nil {
			return nil
		}
		select {
		case <-p.exited:
			return p.Err()
		case <-ctx.Done():
			return fmt.Errorf("its Envoy did not turn ready: %w%s", context.Cause(ctx), p.lastWords())
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// Output collects the latest of what a process writes. It may be read meanwhile.
type Output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *Output) Write(data []byte) (int, error) {
	const most = 4 << 20
	o.mu.Lock()
	defer o.mu.Unlock()
	o.text.Next(max(0, o.text.Len()-most))
	return o.text.Write(data)
}

func (o *Output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}
