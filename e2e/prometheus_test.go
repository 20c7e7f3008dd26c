//go:build prometheus

package e2e

import (
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const alertRules = "../deploy/prometheus/alerts.yaml"

func TestEachAlertFiresOnlyWhenItShould(t *testing.T) {
	t.Parallel()
	output, err := exec.Command(newMesh(t).program("promtool"), "test", "rules", "../deploy/prometheus/alerts_test.yaml").CombinedOutput()
	if err != nil {
		t.Fatalf("%v:\n%s", err, output)
	}
}

func TestPrometheusSeesAStormComeAndGo(t *testing.T) {
	t.Parallel()
	m := newMesh(t)
	api := m.backend("api", answer(200))
	m.serve(webAndAPI("retry {}"+noBudget, ""))
	web := m.reporting("web")

	// The shipped rules, with seconds for minutes.
	rules := regexp.MustCompile(`for: \w+`).ReplaceAllString(string(must(os.ReadFile(alertRules))), "for: 1s")
	dir := t.TempDir()
	m.writeFile(filepath.Join(dir, "alerts.yaml"), strings.ReplaceAll(rules, "[5m]", "[3s]"))
	m.writeFile(filepath.Join(dir, "prometheus.yaml"), `
global: {scrape_interval: 500ms, evaluation_interval: 250ms}
rule_files: [alerts.yaml]
scrape_configs: [{job_name: retrymesh, static_configs: [{targets: ["@http"]}]}]`)
	m.daemon("prometheus", "--config.file="+filepath.Join(dir, "prometheus.yaml"), "--storage.tsdb.path="+dir+"/data", "--web.listen-address=@prometheus")

	await := func(query string) {
		t.Helper()
		eventually(t, query, func() bool {
			web.get("http://api/")
			answer := send(http.DefaultClient, "GET", m.expand("http://@prometheus/api/v1/query?query=")+url.QueryEscape(query), nil)
			return strings.Contains(answer.body, `"value":`)
		})
	}
	const allIsWell = `rate(retrymesh_first_attempts_total{callee="api"}[3s]) > 1 unless on() ALERTS`
	await(allIsWell)

	api.become(answer(503))
	m.write("not a policy")
	await(`ALERTS{alertstate="firing", alertname="RetrymeshRetryStorm", caller="web", callee="api"}`)
	await(`ALERTS{alertstate="firing", alertname="RetrymeshPolicyRefused"}`)

	api.become(answer(200))
	m.write(webAndAPI("retry {}"+noBudget, ""))
	await(allIsWell)

	_ = m.server.command.Process.Kill()
	await(`ALERTS{alertstate="firing", alertname="RetrymeshDown"}`)
}
