//go:build browser

package e2e

import (
	"context"
	"flag"
	"fmt"
	"net/http"
	"os"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/retrymesh/retrymesh/internal/browsertest"
)

var screenshot = flag.String("screenshot", "", "save a picture of the status page, mid-incident, in this PNG file")

const shopWithARetryingHop = `
service "web" {
  proxy { listen = "@web" }
  dependency "checkout" { timeout = "5s" }
  dependency "catalog" { timeout = "850ms" }
}
service "catalog" { endpoints = ["@catalog"] }
service "checkout" {
  endpoints = ["@checkout-app"]
  proxy { listen = "@checkout" }
  dependency "shipping" {
    retry {}
    retry_budget { enabled = false }
  }
}
service "shipping" { endpoints = ["@shipping"] }
service "mobile" {
  proxied = false
  dependency "catalog" {}
}`

func TestThePageFollowsAnIncident(t *testing.T) {
	m := newMesh(t)
	m.serve(shopWithARetryingHop)
	web, checkout := m.reporting("web"), m.reporting("checkout")
	m.backend("checkout-app", relay(checkout, "http://shipping/"))
	m.backend("shipping", answer(503))
	m.backend("catalog", func(http.ResponseWriter, *http.Request) { time.Sleep(300 * time.Millisecond) })

	browser := browsertest.New(t)
	if err := chromedp.Do(browser, chromedp.Navigate(m.expand("http://@http/"))); err != nil {
		t.Fatal(err)
	}
	showing := func(selector string, parts ...string) {
		t.Helper()
		awaitText(browser, t, selector, parts...)
	}
	showing("#summary", "Landed: 2 proxies in sync.")
	showing(`.edge.owner[data-caller="checkout"]`, "3 attempts")
	showing(`tr[data-caller="mobile"]`, "mobile has no proxy")

	atOnce(20, func(int) reply { return web.get("http://checkout/") })
	atOnce(20, func(int) reply { return web.get("http://catalog/") })
	m.write(shopWithARetryingHop + "\n" + `service "<img src=x>" {}`)
	showing("#dependencies tbody tr.bad:first-child", "checkout → shipping", "owner ×3", "×3.00", "20 used every attempt")
	showing(`tr[data-callee="checkout"]`, "×1.00", "20 ended in 5xx")
	showing(`tr[data-caller="web"][data-callee="catalog"]:has(meter)`, "850 ms")
	showing(`.edge[data-callee="shipping"]:has(.halo.bad)`)
	showing("#summary:not(:has(img))", "Not landed", "policy.hcl:21", "<img src=x>")
	showing("#proxies", "checkout", "in sync")
	if *screenshot != "" {
		if err := os.WriteFile(*screenshot, must(chromedp.Run(browser, chromedp.FullScreenshot(100))), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	const foreign = `performance.getEntriesByType("resource").map((r) => r.name).filter((url) => !url.startsWith(location.origin)).join()`
	wantEqual(t, "what it loaded from elsewhere", must(chromedp.Run(browser, chromedp.Evaluate[string](foreign))), "")
	wantEqual(t, "it scrolls sideways", must(chromedp.Run(browser, chromedp.Evaluate[bool]("document.body.scrollWidth > innerWidth"))), false)

	type point struct{ X, Y float64 }
	box := must(chromedp.Run(browser, chromedp.Evaluate[point](`document.querySelector('[data-service="shipping"]').getBoundingClientRect().toJSON()`)))
	if err := chromedp.Do(browser, chromedp.MouseClickXY(box.X+10, box.Y+10)); err != nil {
		t.Fatal(err)
	}
	showing("h1", "/ shipping")
	showing("#dependencies tbody tr:only-child", "checkout → shipping")

	_ = m.server.command.Process.Kill()
	showing("#offline:not([hidden])", "cannot be reached")
	showing("#dependencies", "checkout → shipping")
}

// awaitText waits for an element that says all of these. The page is never reloaded for it.
func awaitText(browser context.Context, t *testing.T, selector string, parts ...string) {
	t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(50 * time.Millisecond) {
		text, err := chromedp.Run(browser, chromedp.Evaluate[string](fmt.Sprintf("document.querySelector(%q).textContent", selector)))
		if err == nil && containsAll(text, parts...) {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("%s: want %q, got %q (%v)", selector, parts, text, err)
		}
	}
}
