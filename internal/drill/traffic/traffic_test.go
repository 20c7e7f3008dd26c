package traffic

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/retrymesh/retrymesh/internal/drill/journal"
	"github.com/retrymesh/retrymesh/internal/drill/scenario"
)

// sendTimes plays phases against a system that takes ten seconds for each request, and some time to begin a phase.
func sendTimes(t *testing.T, toBegin time.Duration, phases ...scenario.Phase) (sent []string) {
	synctest.Test(t, func(t *testing.T) {
		var mu sync.Mutex
		j := journal.New(0)
		player := Player{
			Journal: j,
			Begin:   func(scenario.Phase) error { time.Sleep(toBegin); return nil },
			Send: func(_ context.Context, r *journal.Request, _ time.Duration) {
				mu.Lock()
				sent = append(sent, fmt.Sprintf("phase %d at %s, lag %s", r.Phase, j.Now(), r.Lag))
				mu.Unlock()
				time.Sleep(10 * time.Second)
			},
		}
		if err := player.Play(t.Context(), phases); err != nil {
			t.Fatal(err)
		}
	})
	return sent
}

func TestSchedules(t *testing.T) {
	steady := scenario.Phase{Duration: time.Second, Traffic: []scenario.Traffic{{Rate: 2}}}
	counted := scenario.Phase{Traffic: []scenario.Traffic{{Requests: 3, Lanes: 2}}}
	for name, c := range map[string]struct{ got, want []string }{
		"a rate waits for no reply": {
			sendTimes(t, 0, steady, steady),
			[]string{"phase 0 at 0s, lag 0s", "phase 0 at 500ms, lag 0s", "phase 1 at 1s, lag 0s", "phase 1 at 1.5s, lag 0s"},
		},
		"lateness is recorded, and moves no later request": {
			sendTimes(t, 300*time.Millisecond, steady, steady),
			[]string{"phase 0 at 300ms, lag 300ms", "phase 0 at 500ms, lag 0s", "phase 1 at 1.3s, lag 300ms", "phase 1 at 1.5s, lag 0s"},
		},
		"lanes wait, and so does the next phase": {
			sendTimes(t, 0, counted, steady),
			[]string{"phase 0 at 0s, lag 0s", "phase 0 at 0s, lag 0s", "phase 0 at 10s, lag 0s", "phase 1 at 20s, lag 0s", "phase 1 at 20.5s, lag 0s"},
		},
	} {
		if diff := cmp.Diff(c.want, c.got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
