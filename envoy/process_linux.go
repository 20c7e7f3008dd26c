package envoy

import "syscall"

// In a group of its own, an Envoy does not get the terminal's Ctrl-C, which
// would look like a crash. The kernel ends it if its parent is killed outright.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
