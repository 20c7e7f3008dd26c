//go:build !linux

package envoy

import "syscall"

// With no way to tie an Envoy's life to its parent's, it stays in the terminal's group and gets its signals.
func childAttributes() *syscall.SysProcAttr { return nil }
