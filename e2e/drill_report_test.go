//go:build browser

package e2e

import (
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/retrymesh/retrymesh/internal/browsertest"
)

func TestTheDrillReportStandsAlone(t *testing.T) {
	browser := browsertest.New(t)
	open := func(args ...string) {
		t.Helper()
		page := filepath.Join(t.TempDir(), "report.html")
		d := newDrill(t, append(args, "--report", page)...)
		if d.exitCode() > 1 {
			t.Fatal(d.stderr.String())
		}
		if err := chromedp.Do(browser, chromedp.Navigate("file://"+page)); err != nil {
			t.Fatal(err)
		}
	}
	holds := func(what, script string) {
		t.Helper()
		wantEqual(t, what, must(chromedp.Run(browser, chromedp.Evaluate[bool](`{
			const all = (selector) => [...document.querySelectorAll(selector)];
			const box = (element) => element.getBoundingClientRect();
			`+script+`}`))), true)
	}

	open("../policies/chain", "--scenario", tempFile(t, "outage.drill.hcl", `
		description = "<img src=x>"
		max_lag     = "10s"
		traffic "orders" { rate = 20 }
		phase "before" { duration = "500ms" }
		phase "outage" {
			duration = "1s"
			fault "ledger" { status = 503 }
			expect "served_percent" { at_least = 50 }
		}
		phase "after" { duration = "1s" }`))
	awaitText(browser, t, "header", "Failed", "1 of 7 checks")
	awaitText(browser, t, "h1", "When ledger answers 503")
	awaitText(browser, t, ".lead:not(:has(img))", "<img src=x>")
	awaitText(browser, t, ".alert.fail", "served_percent in phase outage: at least 50")
	awaitText(browser, t, ".card.control", "100%", "1.0×")
	awaitText(browser, t, ".graph [data-faulty]", "ledger")
	awaitText(browser, t, ".traces", "Unguarded: 12 attempts", "billing's proxy, the owner of this path")
	holds("the arms are side by side", `new Set(all(".card").map((card) => box(card).top)).size == 1 && all(".card").length == 3`)
	holds("the charts are on the first screen", `all(".plot").length == 6 && all(".plot").every((plot) => box(plot).bottom < 750)`)
	holds("the storm is drawn taller than the policy's load", `const [storm, policy] = all("path.hits"); box(storm).height > 1.5 * box(policy).height`)
	holds("the fault is marked where it was", `all(".band").length == 4 && all(".band").every((band) => Math.abs(box(band).width / box(band.parentNode).width - 0.4) < 0.02)`)
	holds("it needs nothing else", `performance.getEntriesByType("resource").length + all("script").length == 0`)
	holds("it does not scroll sideways", `document.documentElement.scrollWidth <= innerWidth`)

	open(append(shipped(t, "provenance", "coincidence"), patientTries)...)
	awaitText(browser, t, ".traces", "mark: cause=own", "proxy added: attempts=3, considered", "orders's proxy, once, by provenance", "count 1")

	open("../policies/shop")
	awaitText(browser, t, "h1", "4 services", "no hop went above its bound")
	holds("each drill is folded", `all("details.drill:not([open])").length == 4`)
}
