// Package rig runs real Envoys on free loopback ports, for drills and for tests.
package rig

import (
	"errors"
	"fmt"
	"runtime"
	"sync"
	"syscall"

	"github.com/retrymesh/retrymesh/model"
)

// Ports hands out free loopback ports. Its zero value is ready, and it is safe for concurrent use.
//
// On Linux each port stays bound, without listening, until Release. So nothing
// else is given it, a server can still listen on it, and until one does it refuses connections.
type Ports struct {
	mu      sync.Mutex
	sockets []int
}

// Reserve returns a port that nothing listens on.
func (p *Ports) Reserve() (model.Address, error) {
	syscall.ForkLock.RLock() // an Envoy that starts meanwhile must not inherit the socket
	socket, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(socket)
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return model.Address{}, fmt.Errorf("no free port: %w", err)
	}
	// Sharing is allowed only once it is bound, so that the kernel picks a port that nobody has.
	err = errors.Join(
		syscall.Bind(socket, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}),
		syscall.SetsockoptInt(socket, syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1))
	bound, nameErr := syscall.Getsockname(socket)
	if err = errors.Join(err, nameErr); err != nil || runtime.GOOS != "linux" {
		_ = syscall.Close(socket)
	} else {
		p.mu.Lock()
		p.sockets = append(p.sockets, socket)
		p.mu.Unlock()
	}
	if err != nil {
		return model.Address{}, fmt.Errorf("no free port: %w", err)
	}
	return model.Address{Host: "127.0.0.1", Port: uint16(bound.(*syscall.SockaddrInet4).Port)}, nil
}

// Release gives every port back.
func (p *Ports) Release() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, socket := range p.sockets {
		_ = syscall.Close(socket)
	}
	p.sockets = nil
}
