package control

import (
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestSuspendFileAsPeopleWriteIt(t *testing.T) {
	for _, text := range []string{"a\nb\n", "\uFEFFa\r\nb", "a\rb\r", "b, a", " a\tb # c\n#d\n\n", `"a" 'b' a`} {
		f := suspendFile{listed: parseSuspended(text)}
		if got := f.services(); !slices.Equal(got, []string{"a", "b"}) {
			t.Errorf("%q: got %q", text, got)
		}
	}
}

func TestSuspensionOutlastsARewriteOrAFault(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := newFolder(t)
		f := suspendFile{path: dir.at("suspend")}
		want := func(faulty bool, services ...string) {
			t.Helper()
			if err := f.poll(); err != nil != faulty || !slices.Equal(f.services(), services) {
				t.Fatalf("got %q and %v, want %q", f.services(), err, services)
			}
		}
		want(false)
		dir.write("suspend", "a")
		want(false, "a")
		time.Sleep(time.Hour)
		dir.write("suspend", "b")
		want(false, "a", "b")
		time.Sleep(liftAfter)
		want(false, "b")
		dir.write("suspend", "\xff\xfea\x00")
		want(true, "b")
		time.Sleep(time.Hour)
		want(true, "b")
		dir.check(os.Remove(f.path))
		want(false, "b")
		time.Sleep(liftAfter)
		want(false)
	})
}

func TestMisspeltSuspensionIsReportedAndTheRestHolds(t *testing.T) {
	f := newFolder(t)
	f.write("a.hcl", services("ledger", "web"))
	f.write("suspend", "web\nledgr\n")
	opts := f.options("a.hcl")
	opts.SuspendFile = f.at("suspend")
	r := start(t, opts)
	if s := r.State(); !slices.Contains(s.Suspended, "web") || !strings.Contains(s.SuspendError, `suspend:2: the policy has no service "ledgr". Did you mean "ledger"?`) {
		t.Errorf("got %+v", s)
	}
	f.write("suspend", "*")
	r.await("the fault to clear", func(s State) bool { return s.SuspendError == "" && slices.Equal(s.Suspended, []string{"*"}) })
}
