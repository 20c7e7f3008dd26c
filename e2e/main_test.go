package e2e

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/retrymesh/retrymesh/envoy"
	"github.com/retrymesh/retrymesh/internal/drill/rig"
)

// patience bounds every wait. It is reached only when a test is failing.
const patience = 30 * time.Second

var (
	xdsBinary   string
	envoyBinary string

	everyEnvoy = flag.Bool("every-envoy", false, "run the scripts' tests on both Envoys with both 1 and 4 workers, not on two of those four")
)

func TestMain(m *testing.M) {
	if err := run(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(m *testing.M) (err error) {
	if envoyBinary, err = envoy.Find(); err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "retrymesh-e2e")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	xdsBinary = filepath.Join(dir, "xds")
	if output, err := exec.Command("go", "build", "-o", xdsBinary, "../cmd/xds").CombinedOutput(); err != nil {
		return fmt.Errorf("building xds: %w\n%s", err, output)
	}
	m.Run()
	return nil
}

var fetching sync.Mutex

// pinnedEnvoy returns an older release: the one in a variable like ENVOY_1_38_BIN, or else a fetched one.
func pinnedEnvoy(t testing.TB, version string) string {
	t.Helper()
	parts := strings.Split(version, ".")
	if path := os.Getenv("ENVOY_" + parts[0] + "_" + parts[1] + "_BIN"); path != "" {
		return path
	}
	fetching.Lock()
	defer fetching.Unlock()
	fetch := exec.Command("../scripts/fetch-envoy", version)
	fetch.Stderr = os.Stderr
	path, err := fetch.Output()
	if err != nil {
		t.Fatalf("no Envoy %s: %v", version, err)
	}
	return strings.TrimSpace(string(path))
}

// supportedEnvoys are the ways of running a proxy on which the scripts must behave alike, by name.
func supportedEnvoys(t testing.TB) map[string]rig.Envoy {
	oldest := pinnedEnvoy(t, "1.38.3")
	envoys := map[string]rig.Envoy{"current,1": {Binary: envoyBinary, Workers: 1}, "oldest,4": {Binary: oldest, Workers: 4}}
	if *everyEnvoy {
		envoys["current,4"], envoys["oldest,1"] = rig.Envoy{Binary: envoyBinary, Workers: 4}, rig.Envoy{Binary: oldest, Workers: 1}
	}
	return envoys
}

// onEachEnvoy runs a test on a new mesh for each of supportedEnvoys.
func onEachEnvoy(t *testing.T, test func(*testing.T, *mesh)) {
	t.Parallel()
	for name, e := range supportedEnvoys(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := newMesh(t)
			m.envoy = e
			test(t, m)
		})
	}
}

// eventually waits for something that sends no event of its own.
func eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
