package e2e

import (
	"errors"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/types/known/durationpb"
)

var quickFlush = durationpb.New(100 * time.Millisecond)

// reporting starts a service's Envoy that pushes its figures ten times a second.
func (m *mesh) reporting(service string) *proxy {
	m.t.Helper()
	bootstrap := m.bootstrap(service)
	bootstrap.StatsFlushInterval = quickFlush
	return m.launch(bootstrap).ready()
}

// series are values by name and labels, without the prefix retrymesh_.
type series map[string]float64

func (m *mesh) scrape() series {
	all := series{}
	for line := range strings.Lines(send(http.DefaultClient, "GET", m.expand("http://@http/metrics"), nil).body) {
		if line, ours := strings.CutPrefix(strings.TrimSpace(line), "retrymesh_"); ours {
			space := strings.LastIndexByte(line, ' ')
			all[line[:space]] = must(strconv.ParseFloat(line[space+1:], 64))
		}
	}
	return all
}

// wantSeries waits until one scrape has all of these.
func (m *mesh) wantSeries(want series) {
	m.t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(25 * time.Millisecond) {
		got := m.scrape()
		maps.DeleteFunc(got, func(name string, _ float64) bool {
			_, wanted := want[name]
			return !wanted
		})
		if maps.Equal(got, want) {
			return
		}
		if time.Now().After(deadline) {
			m.t.Fatalf("metrics (-want +got):\n%s", cmp.Diff(want, got))
		}
	}
}

// askStatus runs xds status, and returns its output and exit code.
func (m *mesh) askStatus(args ...string) (string, int) {
	m.t.Helper()
	command := exec.Command(xdsBinary, append([]string{"status", "--http", m.address("http").String()}, args...)...)
	output, err := command.CombinedOutput()
	if _, ran := errors.AsType[*exec.ExitError](err); err != nil && !ran {
		m.t.Fatal(err)
	}
	return string(output), command.ProcessState.ExitCode()
}

// wantStatus waits until xds status has this exit code, and says all of these.
func (m *mesh) wantStatus(code int, parts ...string) {
	m.t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(25 * time.Millisecond) {
		output, got := m.askStatus()
		if got == code && containsAll(output, parts...) {
			return
		}
		if time.Now().After(deadline) {
			m.t.Fatalf("want exit code %d and %q, got %d and:\n%s", code, parts, got, output)
		}
	}
}

func containsAll(text string, parts ...string) bool {
	return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(text, part) })
}

func (m *mesh) writeFile(path, text string) {
	m.t.Helper()
	if err := os.WriteFile(path, []byte(m.expand(text)), 0o600); err != nil {
		m.t.Fatal(err)
	}
}
