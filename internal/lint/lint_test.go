package lint_test

import (
	"os"
	"strings"
	"testing"

	"github.com/retrymesh/retrymesh/internal/compile/compiletest"
	"github.com/retrymesh/retrymesh/internal/lint"
)

func TestRules(t *testing.T) { compiletest.Fixtures(t, "testdata/*.txtar") }

func TestEveryRuleHasFixtures(t *testing.T) {
	for _, rule := range lint.Rules() {
		text, err := os.ReadFile("testdata/" + strings.ReplaceAll(rule.Code, "-", "_") + ".txtar")
		if err != nil {
			t.Error(err)
		}
		if !strings.Contains(string(text), string(rule.Severity)+": "+rule.Code) {
			t.Errorf("no fixture expects %s", rule.Code)
		}
		if rule.Waivable && !strings.Contains(string(text), "waived: "+rule.Code) {
			t.Errorf("no fixture waives %s", rule.Code)
		}
	}
}
