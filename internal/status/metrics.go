package status

import (
	"net/http"
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

func (s Sources) metrics() http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), exporter{s})
	// A scrape of a large mesh takes real work, which must not pile up beside serving proxies.
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: 4})
}

// exporter reads the sources at each scrape, so a series goes when what it describes does.
type exporter struct{ Sources }

// Describe says nothing, which Prometheus's client takes to mean that the metrics vary.
func (exporter) Describe(chan<- *prometheus.Desc) {}

func (e exporter) Collect(out chan<- prometheus.Metric) {
	s, state := scrape{out, map[string]*prometheus.Desc{}}, e.Control()
	s.policy(state)
	s.proxies(e.Proxies(), e.Totals())
	s.discovery(e.Discovery())
	s.counter("refused_reports_total", "Streams of figures that were refused, for their certificate or their size.", float64(e.RefusedFigures()))
	for _, traffic := range e.Traffic() {
		s.traffic(&traffic)
	}
	if state.Plan != nil {
		s.plan(state.Plan)
	}
}

// scrape writes metrics. Their labels come in pairs of name and value.
type scrape struct {
	out   chan<- prometheus.Metric
	descs map[string]*prometheus.Desc
}

func (s scrape) counter(name, help string, value float64, labels ...string) {
	desc, values := s.describe(name, help, labels)
	s.out <- prometheus.MustNewConstMetric(desc, prometheus.CounterValue, value, values...)
}

func (s scrape) gauge(name, help string, value float64, labels ...string) {
	desc, values := s.describe(name, help, labels)
	s.out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, values...)
}

func (s scrape) histogram(name, help string, count uint64, sum float64, buckets map[float64]uint64, labels ...string) {
	desc, values := s.describe(name, help, labels)
	s.out <- prometheus.MustNewConstHistogram(desc, count, sum, buckets, values...)
}

func (s scrape) describe(name, help string, labels []string) (desc *prometheus.Desc, values []string) {
	var names []string
	for pair := range slices.Chunk(labels, 2) {
		names, values = append(names, pair[0]), append(values, strings.ToValidUTF8(pair[1], "?"))
	}
	if s.descs[name] == nil {
		s.descs[name] = prometheus.NewDesc("retrymesh_"+name, help, names, nil)
	}
	return s.descs[name], values
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
