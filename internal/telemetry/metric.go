package telemetry

import (
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/retrymesh/retrymesh/envoy"
	"github.com/retrymesh/retrymesh/internal/wire"
)

// metric is an encoded io.prometheus.client.Metric. Decoded, a mesh's flushes would keep the garbage collector busy.
type metric []byte

const (
	metricGauge      protowire.Number = 2
	metricCounter    protowire.Number = 3
	metricHistogram  protowire.Number = 7
	plainValue       protowire.Number = 1 // of a gauge or a counter
	histogramCount   protowire.Number = 1
	histogramSum     protowire.Number = 2
	histogramBuckets protowire.Number = 3
	bucketCount      protowire.Number = 1
	bucketBound      protowire.Number = 2
)

func (m metric) gauge() float64 { return wire.Find(m, metricGauge, plainValue).Float() }

func (m metric) amount() int {
	return int(plausible(wire.Find(m, metricCounter, plainValue).Float() + m.gauge()))
}

// largestAmount is beyond any true figure in one flush, and far from overflowing a sum.
const largestAmount = 1 << 40

// plausible keeps one bad number, such as a gauge that has wrapped round, from spoiling a total for good.
func plausible(value float64) float64 {
	if value >= 0 && value <= largestAmount {
		return value
	}
	return 0
}

// latency takes any bounds, in case the bootstrap was edited: a call counts as within the first of ours that it surely is.
func (m metric) latency() Latency {
	histogram := wire.Find(m, metricHistogram).Bytes
	l := Latency{
		Count: uint64(plausible(float64(wire.Find(histogram, histogramCount).Uint))),
		Sum:   plausible(wire.Find(histogram, histogramSum).Float()),
	}
	i := 0
	for f := range wire.Fields(histogram) {
		if f.Number != histogramBuckets {
			continue
		}
		for bound := wire.Find(f.Bytes, bucketBound).Float(); i < len(l.Within) && envoy.LatencyBuckets[i] < bound; {
			i++
		}
		if i < len(l.Within) {
			l.Within[i] = max(l.Within[i], min(wire.Find(f.Bytes, bucketCount).Uint, l.Count))
		}
	}
	for i := 1; i < len(l.Within); i++ {
		l.Within[i] = max(l.Within[i], l.Within[i-1])
	}
	return l
}
