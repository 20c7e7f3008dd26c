package scenario

import "github.com/retrymesh/retrymesh/model"

// Expectation is a range in which one figure must lie.
type Expectation struct {
	At      model.Pos
	Figure  Figure
	Arm     Arm
	Phase   string  // empty for the whole run
	Service string  // the calls that it receives; empty for the users' requests
	Least   float64 // or minus infinity; a time is in milliseconds
	Most    float64 // or infinity
}

// Figure is something that a drill measures.
type Figure string

// The figures.
const (
	Hits            Figure = "hits"
	Amplification   Figure = "amplification"
	Served          Figure = "served"
	ServedPercent   Figure = "served_percent"
	Retries         Figure = "retries"
	LatencyP50      Figure = "latency_p50"
	LatencyP99      Figure = "latency_p99"
	Recovery        Figure = "recovery"
	PeakQueue       Figure = "peak_queue"
	PeakConcurrency Figure = "peak_concurrency"
)

// IsTime reports whether the figure is a duration.
func (f Figure) IsTime() bool { return f == LatencyP50 || f == LatencyP99 || f == Recovery }
