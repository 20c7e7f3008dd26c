package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/retrymesh/retrymesh/internal/drill/rig"
)

// watchedDrill is a drill on the chain, in a folder of its own, whose Envoys leave their process IDs and admin addresses in another.
type watchedDrill struct {
	*drillRun
	pidFile string
}

func newWatchedDrill(t *testing.T, binary, duration, maxLag string) watchedDrill {
	pidFile := tempFile(t, "pids", "")
	// Another test's fork can hold a new script open for writing, and then it cannot be run.
	syscall.ForkLock.Lock()
	wrapper := tempFile(t, "envoy", fmt.Sprintf(`#!/bin/sh
		echo $$ >> %[1]q
		exec %[2]q "$@" --admin-address-path %[1]q.$$`, pidFile, must(filepath.Abs(binary))))
	syscall.ForkLock.Unlock()
	steady := tempFile(t, "steady.drill.hcl", fmt.Sprintf(`
		max_lag = %q
		traffic "orders" { rate = 10 }
		phase "steady" {
			duration = %q
			fault "ledger" { service_time = "300ms" }
		}`, maxLag, duration))
	d := newDrill(t, must(filepath.Abs("../policies/chain")), "--scenario", steady, "--arms", "policy", "--report", "report.html")
	d.command.Dir = t.TempDir()
	d.command.Env = append(d.command.Env, "TMPDIR="+d.command.Dir)
	return watchedDrill{d.on(rig.Envoy{Binary: wrapper, Workers: 1}), pidFile}
}

func (d watchedDrill) underWay() watchedDrill {
	d.t.Helper()
	awaitLog(d.t, &d.start().stderr, "phase steady")
	wantEqual(d.t, "Envoys", len(d.envoys()), 2)
	return d
}

func (d watchedDrill) envoys() (pids []int) {
	for field := range strings.FieldsSeq(string(must(os.ReadFile(d.pidFile)))) {
		pids = append(pids, must(strconv.Atoi(field)))
	}
	return pids
}

func (d watchedDrill) signal(pid int, signal syscall.Signal) {
	d.t.Helper()
	if err := syscall.Kill(pid, signal); err != nil {
		d.t.Fatal(err)
	}
}

func (d watchedDrill) wantNothingLeft() {
	d.t.Helper()
	for _, pid := range d.envoys() {
		if err := syscall.Kill(pid, 0); !errors.Is(err, syscall.ESRCH) {
			d.t.Errorf("Envoy %d is still there: %v", pid, err)
		}
	}
	if files := must(os.ReadDir(d.command.Dir)); len(files) > 0 {
		d.t.Errorf("files are left: %v", files)
	}
}

func TestDrillEndsCleanlyOnASignal(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		d := newWatchedDrill(t, envoyBinary, "1m", "1m").underWay()
		d.signal(d.command.Process.Pid, signal)
		d.wantExit(2, "xds: interrupted")
		d.wantNothingLeft()
	}
}

func TestDrillEndsCleanlyWhenAProxyDies(t *testing.T) {
	t.Parallel()
	d := newWatchedDrill(t, envoyBinary, "1m", "1m").underWay()
	d.signal(d.envoys()[0], syscall.SIGKILL)
	d.wantExit(2, "xds: the drill was abandoned: the proxy of ", "its Envoy ended (signal: killed)")
	d.wantNothingLeft()
}

func TestDrillEndsCleanlyWithNoUsableEnvoy(t *testing.T) {
	t.Parallel()
	missing := newWatchedDrill(t, envoyBinary, "1m", "1m")
	missing.command.Env = append(missing.command.Env, "ENVOY_BIN=", "PATH="+t.TempDir())
	missing.wantExit(2, "no Envoy found", "make -s envoy")
	missing.wantNothingLeft()

	old := newWatchedDrill(t, pinnedEnvoy(t, "1.36.4"), "1m", "1m")
	old.wantExit(2, "a drill needs Envoy 1.38 or later")
	old.wantNothingLeft()

	broken := newWatchedDrill(t, "/bin/sh", "1m", "1m") // which knows none of Envoy's flags
	broken.wantExit(2, "its Envoy ended (exit status")
	broken.wantNothingLeft()
}

func TestDrillGivesNoVerdictWhenItsLoadFallsBehind(t *testing.T) {
	t.Parallel()
	d := newWatchedDrill(t, envoyBinary, "3s", "250ms").underWay()
	d.signal(d.command.Process.Pid, syscall.SIGSTOP)
	time.Sleep(500 * time.Millisecond) // the pause is the fault under test
	d.signal(d.command.Process.Pid, syscall.SIGCONT)
	d.wantExit(2, "the generator fell behind by", "no verdict")
}

func TestDrillFailsWhenProxiesAndStubsDisagree(t *testing.T) {
	t.Parallel()
	d := newWatchedDrill(t, envoyBinary, "2s", "1m").underWay()
	admin := "http://" + string(must(os.ReadFile(fmt.Sprint(d.pidFile, ".", d.envoys()[0]))))
	eventually(t, "a call to be counted", func() bool {
		return strings.Contains(send(http.DefaultClient, "GET", admin+"/stats?usedonly", nil).body, "retrymesh.first_attempts")
	})
	send(http.DefaultClient, "POST", admin+"/reset_counters", nil).want(t, http.StatusOK, "")
	d.wantExit(1, "FAIL policy: stubs and proxies agree", "stubs made 20 calls and 20 arrived, but proxies counted")
}
