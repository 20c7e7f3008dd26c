package discovery

import (
	"context"
	"fmt"
	"net/netip"
	"os"
	"strings"
	"time"

	"github.com/retrymesh/retrymesh/model"
)

const (
	// Polling, unlike file events, also sees a swapped symlink, a folder that appears later, and a network mount.
	pollInterval = 200 * time.Millisecond
	// settleTime is how long a file must stay the same to be taken as whole.
	settleTime = 50 * time.Millisecond
	// coarsestClock is the longest that a file system may give two writes the same time.
	coarsestClock = 2 * time.Second

	largestFile = 8 << 20
)

func followFile(ctx context.Context, block model.Discovery, report reporter) {
	file := endpointsFile{path: block.Path}
	var previous, reported *contents
	for {
		current, wait := file.read(), pollInterval
		switch {
		case current.equal(reported):
		case current.equal(previous):
			report(current.hosts(file.path))
			reported = current
		default:
			wait = settleTime
		}
		previous = current
		if !pause(ctx, wait) {
			return
		}
	}
}

// endpointsFile reads a file again only if it may have changed.
type endpointsFile struct {
	path string
	info os.FileInfo // of last, once any further write would show in it
	last *contents
}

type contents struct {
	text string
	err  error
}

func (c *contents) equal(other *contents) bool {
	return c == other || other != nil && c.text == other.text && fmt.Sprint(c.err) == fmt.Sprint(other.err)
}

func (f *endpointsFile) read() *contents {
	info, err := os.Stat(f.path)
	switch {
	case err != nil:
		return &contents{err: err}
	case !info.Mode().IsRegular(): // opening a pipe would block
		return &contents{err: fmt.Errorf("%s is not a regular file", f.path)}
	case info.Size() > largestFile:
		return &contents{err: fmt.Errorf("%s is larger than %d MiB", f.path, largestFile>>20)}
	case f.info != nil && os.SameFile(f.info, info) && f.info.Size() == info.Size() && f.info.ModTime().Equal(info.ModTime()):
		return f.last
	}
	settled := time.Since(info.ModTime()) > coarsestClock
	text, err := os.ReadFile(f.path)
	f.info, f.last = nil, &contents{string(text), err}
	if settled && err == nil {
		f.info = info
	}
	return f.last
}

// hosts takes the file whole or not at all, since the lines that parse may be only some of the service.
func (c *contents) hosts(path string) (hosts []netip.AddrPort, err error) {
	if c.err != nil {
		return nil, c.err
	}
	text := strings.TrimPrefix(c.text, "\uFEFF")
	if strings.TrimSpace(text) == "" { // what a failed "script > file" leaves
		return nil, fmt.Errorf(`%s is empty; if the service has no endpoints, say so in a comment like "# none"`, path)
	}
	if strings.ContainsRune(text, 0) {
		return nil, fmt.Errorf("%s is not UTF-8 text", path)
	}
	for i, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n") {
		line, _, _ = strings.Cut(line, "#")
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		host, err := netip.ParseAddrPort(line)
		if err != nil || host.Port() == 0 || host.Addr().Zone() != "" || host.Addr().Unmap().IsUnspecified() {
			return nil, fmt.Errorf("%s:%d: %.80q is not an IP address and a port, like 10.0.0.5:8080 or [2001:db8::5]:8080", path, i+1, line)
		}
		hosts = append(hosts, netip.AddrPortFrom(host.Addr().Unmap(), host.Port()))
	}
	return hosts, nil
}
