package load_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/retrymesh/retrymesh/internal/compile"
)

func numbered(n int, format string) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i, i+1)
	}
	return text.String()
}

func TestBeyondTheLimits(t *testing.T) {
	many := func(s string) string { return strings.Repeat(s, 20_000) }
	local := func(expression string) string { return "locals {\n a = " + expression + "\n}\n" }
	const deep = "nested more than 256"
	for name, test := range map[string]struct{ text, want string }{
		"lists.hcl":        {local(many("[")), deep},
		"mismatched.hcl":   {local(many("(]")), deep},
		"blocks.hcl":       {many("a {\n"), deep},
		"negations.hcl":    {local(many("!") + "true"), deep},
		"sum.hcl":          {local("1" + many("+1")), deep},
		"equalities.hcl":   {local("1" + many("==1")), deep},
		"sum in a for.hcl": {local("{\nfor x in [] : x => 1" + many("\n+1") + "}"), deep},
		"conditions.hcl":   {local(many("true ? 1 : ") + "1"), deep},
		"splats.hcl":       {local("[]" + many("[*]")), deep},
		"templates.hcl":    {local(many(`"${`)), deep},
		"directives.hcl":   {local(`"` + many("%{if true}") + `"`), deep},
		"lists.hcl.json":   {many("["), deep},
		"string.hcl.json":  {`{"locals": {"a": "${` + many("(") + `"}}`, deep},
		"type.hcl.json":    {`{"variable": {"a": {"default": 1, "type": "` + many("list(") + `"}}}`, deep},
		"dense.hcl":        {local("[" + strings.Repeat("1,", 750_000) + "]"), "words and marks"},
		"digits.hcl":       {local(many("9")), "digits"},
		"digits.hcl.json":  {many("9"), "digits"},
		"doubled text.hcl": {"locals {\nl0 = \"x\"\n" + numbered(60, "l%[2]d = \"${local.l%[1]d}${local.l%[1]d}\"\n") + "}", "1 MiB"},
		"doubled list.hcl": {"locals {\nl0 = 1\n" + numbered(60, "l%[2]d = [local.l%[1]d, local.l%[1]d]\n") + "}", "1 MiB"},
		"deep value.hcl":   {"locals {\nl0 = 1\n" + numbered(300, "l%[2]d = [local.l%[1]d]\n") + "}", deep},
		"locals.hcl":       {"locals {\n" + numbered(2001, "l%d = local.l%d\n") + "}", "2000 locals"},
		"services.hcl":     {numbered(50_001, "service \"s%d-%d\" {}\n"), "50000 services"},
		"patterns.hcl":     {"service \"a\" {\n" + numbered(5001, "route \"r%d\" { match = \"/%d\" }\n") + "}", "5000 route patterns"},
		"hops.hcl": {
			"service \"a\" {\nendpoints = [\"a:1\"]\n" + numbered(1000, "route \"r%d\" { match = \"/%d\" }\n") + "}\n" +
				numbered(1000, "service \"s%d-%d\" {\ndependency \"a\" {}\n}\n"),
			"1000000 hops",
		},
	} {
		t.Run(name, func(t *testing.T) {
			findings := compile.Text(name, test.text).Findings
			if len(findings) == 0 || findings[0].Code != "too-large" || !strings.Contains(findings[0].Summary, test.want) {
				t.Errorf("got %v, want %q", findings[:min(3, len(findings))], test.want)
			}
		})
	}
}

func TestLongIsNotDeep(t *testing.T) {
	text := "# " + strings.Repeat("-(", 1000) + "\nlocals {\n" + numbered(1000, "l%d = -(%d + 1) # note\n") + "}\n" +
		"service \"a\" {\nendpoints = [\n" + numbered(5000, "\"h-%d${local.l1}x:%d\",\n") + "]\n}\n"
	if result := compile.Text("a.hcl", text); len(result.Findings) > 0 || len(result.Plan.Mesh.Services[0].Endpoints) != 5000 {
		t.Error(result.Findings[:min(3, len(result.Findings))])
	}
}
