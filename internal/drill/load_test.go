package drill

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/retrymesh/retrymesh/internal/compile"
	"github.com/retrymesh/retrymesh/internal/load"
	"github.com/retrymesh/retrymesh/model"
)

func planOf(t testing.TB, policy string) *model.Plan {
	t.Helper()
	result := compile.Text("policy.hcl", policy)
	if result.Plan == nil {
		t.Fatal(result.Findings)
	}
	return result.Plan
}

func faultyScenarios(t testing.TB) (*model.Plan, []txtar.File) {
	archive, err := txtar.ParseFile("testdata/faults.txtar")
	if err != nil {
		t.Fatal(err)
	}
	return planOf(t, string(archive.Files[0].Data)), archive.Files[1:]
}

func TestEachFaultInAScenarioIsReportedOnItsLine(t *testing.T) {
	plan, files := faultyScenarios(t)
	wanted := regexp.MustCompile(`# want ([\w-]+): (.*)`)
	for _, file := range files {
		t.Run(file.Name, func(t *testing.T) {
			var got, want []string
			for i, line := range strings.Split(string(file.Data), "\n") {
				if match := wanted.FindStringSubmatch(line); match != nil {
					want = append(want, fmt.Sprintf("%d %s: %s", i+1, match[1], match[2]))
				}
			}
			_, findings := LoadScenario(load.File{Name: file.Name, Text: file.Data}, plan, 1)
			for _, d := range findings {
				got = append(got, fmt.Sprintf("%d %s: %s", max(1, d.At.Line), d.Code, d.Summary))
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("findings (-want +got):\n%s", diff)
			}
		})
	}
}

func FuzzLoadScenario(f *testing.F) {
	plan, files := faultyScenarios(f)
	for _, file := range files {
		f.Add(file.Data)
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		s, findings := LoadScenario(load.File{Name: "fuzz.drill.hcl", Text: text}, plan, 1)
		if len(findings) > 0 {
			return
		}
		if d, err := Prepare(s, plan, nil); err == nil && (len(d.arms) == 0 || len(d.arms[0].Work.Services) == 0) {
			t.Error("a scenario was accepted that runs nothing")
		}
	})
}
