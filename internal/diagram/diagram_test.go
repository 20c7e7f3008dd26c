package diagram_test

import (
	"encoding/xml"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/retrymesh/retrymesh/internal/compile"
	"github.com/retrymesh/retrymesh/internal/diagram"
	"github.com/retrymesh/retrymesh/internal/meshgen"
	"github.com/retrymesh/retrymesh/model"
)

type group struct {
	Class   string `xml:"class,attr"`
	Service string `xml:"data-service,attr"`
	Caller  string `xml:"data-caller,attr"`
	Callee  string `xml:"data-callee,attr"`
	Text    string `xml:"text"`
}

func draw(t *testing.T, format func(io.Writer, *diagram.Graph) error, plan *model.Plan) string {
	t.Helper()
	var out strings.Builder
	if err := format(&out, diagram.New(plan, nil)); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func groups(t *testing.T, plan *model.Plan, class string) []group {
	t.Helper()
	var picture struct {
		Groups []group `xml:"g>g"`
	}
	if err := xml.Unmarshal([]byte(draw(t, diagram.SVG, plan)), &picture); err != nil {
		t.Fatal(err)
	}
	return slices.DeleteFunc(picture.Groups, func(g group) bool { return !slices.Contains(strings.Fields(g.Class), class) })
}

func TestTrainTicketIsDrawnWhole(t *testing.T) {
	plan := compile.Input(meshgen.TrainTicket().Input()).Plan
	if services, edges := len(groups(t, plan, "service")), len(groups(t, plan, "edge")); services != 42 || edges != 129 {
		t.Errorf("%d services and %d edges, want 42 and 129", services, edges)
	}
	owners := groups(t, plan, "owner")
	for link := range plan.Links() {
		marked := slices.ContainsFunc(owners, func(g group) bool { return g.Caller == link.Caller.Name && g.Callee == link.Callee.Name })
		if marked != link.Retries() {
			t.Errorf("%s: marked as an owner: %v", link.Hops[0], marked)
		}
	}
	if first, second := draw(t, diagram.SVG, plan), draw(t, diagram.SVG, plan); first != second {
		t.Error("two drawings differ")
	}
}

// The loader allows no such name, but the formats must not depend on that.
func TestNamesStayText(t *testing.T) {
	const name = `a"]<b>&\*`
	plan := compile.Text("mesh.hcl", `service "a" {
	  endpoints = ["a:80"]
	  dependency "a" {}
	}`).Plan
	plan.Mesh.Services[0].Name = name

	if got := groups(t, plan, "service"); len(got) != 1 || got[0].Service != name || got[0].Text != name {
		t.Errorf("SVG has %+v", got)
	}
	if got := draw(t, diagram.DOT, plan); !strings.Contains(got, `  "a\"]<b>&amp;\\*"`+"\n") {
		t.Errorf("DOT is %s", got)
	}
	if got := draw(t, diagram.Mermaid, plan); !strings.Contains(got, `s0("a#34;#93;#60;b#62;#38;#92;#42;")`) {
		t.Errorf("Mermaid is %s", got)
	}
}
