package discovery

import (
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/retrymesh/retrymesh/model"
)

// watched is a manager that follows api.endpoints, on a fake clock.
type watched struct {
	*Manager
	t       *testing.T
	api     *model.Service
	path    string
	changes atomic.Int32
}

func withFile(t *testing.T, test func(*testing.T, *watched)) {
	synctest.Test(t, func(t *testing.T) {
		w := &watched{t: t, api: fromFile(t.TempDir(), "api.endpoints")}
		w.path = w.api.Discovery.File()
		w.Manager = New(slog.New(slog.DiscardHandler), "", func(string) { w.changes.Add(1) })
		defer w.Close()
		w.Watch(meshOf(w.api))
		test(t, w)
	})
}

func fromFile(dir, path string) *model.Service {
	at := model.Pos{File: filepath.Join(dir, "policy.hcl")}
	return &model.Service{Name: "api", Discovery: &model.Discovery{At: at, Kind: model.FromFile, Path: path}}
}

func meshOf(services ...*model.Service) *model.Mesh { return &model.Mesh{Services: services} }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// write gives the file the fake clock's time, so that it ages as a real one would.
func (w *watched) write(text string) {
	w.t.Helper()
	check(w.t, os.WriteFile(w.path, []byte(text), 0o644))
	check(w.t, os.Chtimes(w.path, time.Now(), time.Now()))
}

func (w *watched) hosts() string {
	hosts, loaded := w.Endpoints(w.api)
	if !loaded {
		return "not loaded"
	}
	var texts []string
	for _, host := range hosts {
		texts = append(texts, host.String())
	}
	return strings.Join(texts, " ")
}

// want checks the state that half a second brings.
func (w *watched) want(hosts, failure string) {
	w.t.Helper()
	time.Sleep(500 * time.Millisecond)
	synctest.Wait()
	got := w.States()[0].Error
	if w.hosts() != hosts || !strings.Contains(got, failure) || failure == "" && got != "" {
		w.t.Fatalf("got %q and error %q, want %q and %q", w.hosts(), got, hosts, failure)
	}
}

func TestFileSyntax(t *testing.T) {
	const before = "192.0.2.9:9"
	for _, c := range []struct{ text, hosts, failure string }{
		{"192.0.2.2:80\n192.0.2.1:80\n192.0.2.2:80", "192.0.2.1:80 192.0.2.2:80", ""},
		{"\uFEFF# api\r\n\r\n 192.0.2.1:80\t# zone a\r\n", "192.0.2.1:80", ""},
		{"# api\r192.0.2.1:80\r", "192.0.2.1:80", ""},
		{"[2001:DB8:0::1]:80\n[::ffff:192.0.2.1]:80\n", "192.0.2.1:80 [2001:db8::1]:80", ""},
		{"# none\n", "", ""},
		{"", before, "is empty"},
		{" \n\n", before, "is empty"},
		{"192.0.2.1:80\n192.0.2.\n", before, `api.endpoints:2: "192.0.2." is not`},
		{"api.internal:80\n", before, "not an IP address"},
		{"192.0.2.1:0\n", before, "not an IP address"},
		{"0.0.0.0:80\n", before, "not an IP address"},
		{"[fe80::1%eth0]:80\n", before, "not an IP address"},
		{"#\x00\n\x00", before, "not UTF-8"},
		{strings.Repeat("#", largestFile+1), before, "larger than 8 MiB"},
	} {
		withFile(t, func(_ *testing.T, w *watched) {
			w.write(before)
			w.want(before, "")
			w.write(c.text)
			w.want(c.hosts, c.failure)
		})
	}
}

func TestFileKeepsItsLastEndpoints(t *testing.T) {
	withFile(t, func(t *testing.T, w *watched) {
		w.want("not loaded", "no such file")
		w.write("192.0.2.1:80\n")
		w.want("192.0.2.1:80", "")
		check(t, os.Remove(w.path))
		w.want("192.0.2.1:80", "no such file")
		check(t, os.Mkdir(w.path, 0o755))
		w.want("192.0.2.1:80", "not a regular file")
		check(t, os.Remove(w.path))
		w.write("# the same\n192.0.2.1:80\n")
		w.want("192.0.2.1:80", "")
		if n := w.changes.Load(); n != 1 {
			t.Errorf("onChange was called %d times for one list", n)
		}
	})
}

func TestFileIsNotReadHalfWritten(t *testing.T) {
	withFile(t, func(t *testing.T, w *watched) {
		text := strings.Repeat("192.0.2.1:8080\n", 3)
		for i := range text {
			w.write(text[:i+1])
			time.Sleep(settleTime - 7*time.Millisecond)
		}
		w.want("192.0.2.1:8080", "")
		if n := w.changes.Load(); n != 1 {
			t.Errorf("onChange was called %d times for one list", n)
		}
	})
}

func TestEditsThatKeepSizeAndTimeAreSeen(t *testing.T) {
	withFile(t, func(t *testing.T, w *watched) {
		written := time.Now()
		put := func(path, text string) {
			check(t, os.WriteFile(path, []byte(text), 0o644))
			check(t, os.Chtimes(path, written, written))
		}
		put(w.path, "192.0.2.1:80")
		w.want("192.0.2.1:80", "")
		put(w.path, "192.0.2.2:80") // within one tick of a coarse clock
		w.want("192.0.2.2:80", "")

		time.Sleep(time.Minute)
		put(w.path+".v2", "192.0.2.3:80")
		check(t, os.Symlink(w.path+".v2", w.path+".link"))
		check(t, os.Rename(w.path+".link", w.path))
		w.want("192.0.2.3:80", "")
	})
}

func TestWatchFollowsTheMesh(t *testing.T) {
	withFile(t, func(t *testing.T, w *watched) {
		w.write("192.0.2.1:80")
		w.want("192.0.2.1:80", "")

		w.api = fromFile("elsewhere", w.path)
		w.Watch(meshOf(w.api))
		if w.hosts() != "192.0.2.1:80" {
			t.Errorf("moving the block to another file left it %s", w.hosts())
		}

		w.api = fromFile(filepath.Dir(w.path), "other.endpoints")
		w.Watch(meshOf(w.api))
		w.write("192.0.2.2:80") // which nothing follows any more
		w.want("not loaded", "other.endpoints")

		w.api = &model.Service{Name: "api", Endpoints: []model.Address{{Host: "192.0.2.7", Port: 7}}}
		w.Watch(meshOf(w.api))
		if w.hosts() != "192.0.2.7:7" || len(w.States()) != 0 || w.changes.Load() != 1 {
			t.Errorf("got %s, %v and %d changes", w.hosts(), w.States(), w.changes.Load())
		}
	})
}

func TestDeadKubernetesHoldsUpNoFile(t *testing.T) {
	withFile(t, func(t *testing.T, w *watched) {
		w.cluster.kubeconfig = w.path + ".missing"
		w.Watch(meshOf(w.api, &model.Service{Name: "db", Discovery: &model.Discovery{Kind: model.FromKubernetes, Service: "db"}}))
		w.write("192.0.2.1:80")
		w.want("192.0.2.1:80", "")
		if db := w.States()[1]; db.Loaded || !strings.Contains(db.Error, "api.endpoints.missing") {
			t.Errorf("got %+v", db)
		}
	})
}
