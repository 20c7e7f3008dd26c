//go:build prometheus || kubernetes

package e2e

import (
	"os/exec"

	"github.com/retrymesh/retrymesh/envoy"
)

// program finds something that the suite cannot run without.
func (m *mesh) program(name string) string {
	m.t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		m.t.Fatalf("this suite needs %s on PATH; .ci/run shows how to get it", name)
	}
	return path
}

// daemon runs a program until kill is called or the test ends. It uses SIGKILL, since
// after SIGTERM kube-apiserver waits a minute for its watches.
func (m *mesh) daemon(name string, args ...string) (kill func()) {
	m.t.Helper()
	command := exec.Command(m.program(name))
	for _, arg := range args {
		command.Args = append(command.Args, m.expand(arg))
	}
	var log envoy.Output
	command.Stdout, command.Stderr = &log, &log
	if err := command.Start(); err != nil {
		m.t.Fatal(err)
	}
	kill = func() {
		_ = command.Process.Kill()
		_ = command.Wait()
	}
	m.t.Cleanup(func() {
		if kill(); m.t.Failed() {
			m.t.Logf("%s's log:\n%s", name, tail(log.String()))
		}
	})
	return kill
}
