package rig

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// oldestMinor is the first Envoy 1.x that runs the scripts and keeps our counters.
const oldestMinor = 38

var release = regexp.MustCompile(`"version": "\w*/1\.(\d+)\.`)

// waitUsable returns once a proxy can be drilled: it is ready, and its health checks have passed.
func (p *Proxy) waitUsable(ctx context.Context) error {
	if err := p.WaitReady(ctx); err != nil {
		return err
	}
	info, err := p.Admin(ctx, "/server_info")
	if err != nil {
		return err
	}
	if match := release.FindStringSubmatch(info); match != nil {
		if minor, _ := strconv.Atoi(match[1]); minor < oldestMinor {
			return fmt.Errorf("a drill needs Envoy 1.%d or later for its counters, and this is 1.%d; name another in ENVOY_BIN", oldestMinor, minor)
		}
	}
	for {
		clusters, err := p.Admin(ctx, "/clusters")
		if err != nil || !strings.Contains(clusters, "/failed_active_hc") {
			return err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("its health checks of the stubs have not passed: %w", context.Cause(ctx))
		case <-time.After(50 * time.Millisecond):
		}
	}
}
