package report

import (
	"embed"
	"html"
	"html/template"
	"io"
	"strings"

	"github.com/retrymesh/retrymesh/internal/diagram"
	"github.com/retrymesh/retrymesh/internal/drill"
	"github.com/retrymesh/retrymesh/internal/drill/measure"
	"github.com/retrymesh/retrymesh/internal/drill/scenario"
	"github.com/retrymesh/retrymesh/internal/drill/verdict"
)

//go:embed page.html page.css
var pageFiles embed.FS

// HTML writes one page that needs no other file and runs no script.
func HTML(w io.Writer, d Drills) error {
	page, err := template.New("page.html").Funcs(template.FuncMap{
		"headline": headline, "whatActed": whatActed, "summarise": summarise, "chart": chart, "graph": graph, "waterfalls": waterfalls,
		"sweepTable": sweepTable, "hopTable": hopTable, "serviceTable": serviceTable, "linkTable": linkTable, "markNotes": markNotes,
		"armTitle": func(arm scenario.Arm) string { return armTitles[arm].name },
		"word": func(v verdict.Verdict) string {
			return map[verdict.Verdict]string{verdict.Pass: "Passed", verdict.Fail: "Failed", verdict.None: "No verdict"}[v]
		},
	}).ParseFS(pageFiles, "page.html", "page.css")
	if err != nil {
		return err
	}
	return page.Execute(w, struct {
		Drills
		Tally string
	}{d, d.tally()})
}

// graph draws the services that ran, with those that had a fault marked.
func graph(result *drill.Result) template.HTML {
	var drawing strings.Builder
	if err := diagram.SVG(&drawing, diagram.New(result.Plan, nil)); err != nil {
		return template.HTML("<p>" + html.EscapeString(err.Error()) + "</p>")
	}
	var marks []string
	for _, fault := range result.Scenario.Faults() {
		attribute := `data-service="` + html.EscapeString(fault.Service) + `"`
		marks = append(marks, attribute, attribute+" data-faulty")
	}
	return template.HTML(strings.NewReplacer(marks...).Replace(drawing.String()))
}

// waterfall is a trace, a line for each step.
type waterfall struct {
	Arm      scenario.Arm
	Attempts int
	Lines    []waterfallLine
	Omitted  int
}

type waterfallLine struct {
	*measure.Step
	Depth       int
	Left, Width float64 // in percent
}

func waterfalls(result *drill.Result) (all []waterfall) {
	const mostLines = 300
	for _, arm := range result.Arms {
		if arm.Trace == nil || arm.Name == scenario.Control && len(result.Arms) > 1 {
			continue
		}
		w, end := waterfall{Arm: arm.Name, Attempts: arm.Trace.Attempts()}, measure.Millis(0.01)
		var add func(*measure.Step, int)
		add = func(step *measure.Step, depth int) {
			w.Lines, end = append(w.Lines, waterfallLine{Step: step, Depth: depth}), max(end, step.Start+step.Took)
			for _, below := range step.Steps {
				add(below, depth+1)
			}
		}
		add(arm.Trace, 0)
		w.Lines, w.Omitted = w.Lines[:min(len(w.Lines), mostLines)], max(0, len(w.Lines)-mostLines)
		for i, line := range w.Lines {
			w.Lines[i].Left, w.Lines[i].Width = 100*float64(line.Start/end), 100*float64(line.Took/end)
		}
		all = append(all, w)
	}
	return all
}
