package translate

import (
	"slices"

	accesslogv3 "github.com/envoyproxy/go-control-plane/envoy/config/accesslog/v3"
	statsv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/access_loggers/stats/v3"
	typev3 "github.com/envoyproxy/go-control-plane/envoy/type/v3"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/retrymesh/retrymesh/model"
)

// CounterPrefix starts the name of each of our counters in Envoy. Each has the tag "callee".
const CounterPrefix = "retrymesh"

// The counters. A call adds to them when it ends.
const (
	FirstAttempts     = "first_attempts"
	Retries           = "retries"
	RescuedCalls      = "rescued_calls"
	RefusedRetries    = "refused_retries" // by the tag "reason"
	AdmissionRefusals = "admission_refusals"
	Timeouts          = "timeouts"
	UndeclaredCalls   = "undeclared_calls"
	OversizeRequests  = "oversize_requests"
	StoppedCalls      = "stopped_calls" // by the tag "outcome"
)

// counters are kept by access loggers. Those need no script, and name them
// alike on every Envoy, where Lua's names differ from one version to the next.
var counters = []counter{
	{name: FirstAttempts, when: requestHas(hasHeader(attemptHeader))},
	{name: Retries, when: stateHas("retries"), amount: stateValue("retries")},
	{name: RescuedCalls, when: allOf(stateHas("retries"), servedCall())},
	{name: RefusedRetries, when: stateHas("refused"), tag: "reason", value: stateValue("refused")},
	{name: RefusedRetries, when: allOf(flagged(flagOverflow), outcomeIs("budget")), tag: "reason", value: "in_flight"},
	{name: AdmissionRefusals, when: allOf(flagged(flagOverflow), outcomeIs("capacity"))},
	{name: Timeouts, when: allOf(failedCall(), anyOf(flagged(timeoutFlags...), holds(refusedForTime)))},
	{name: UndeclaredCalls, when: stateHas("undeclared")},
	{name: UndeclaredCalls, when: flagged(flagNoRoute), callee: UndeclaredCluster},
	{name: OversizeRequests, when: stateHas("oversize")},
	{
		name: StoppedCalls, tag: "outcome", value: "%RESP(" + outcomeHeader + ")%",
		when: allOf(anyOf(failedCall(), stateHas("refused"), stateHas("retries")), holds(hasKnownOutcome)),
	},
}

var (
	counterLoggers    = byGeneration(counters)
	provenanceLoggers = byGeneration(provenanceCounters)
)

func (b *builder) counterLoggers() []*accesslogv3.AccessLog {
	if b.provenance {
		return slices.Concat(counterLoggers[b.envoy], provenanceLoggers[b.envoy])
	}
	return counterLoggers[b.envoy]
}

func byGeneration(counters []counter) map[model.Generation][]*accesslogv3.AccessLog {
	return map[model.Generation][]*accesslogv3.AccessLog{
		model.AnySupported: loggersFor(model.AnySupported, counters),
		model.Since140:     loggersFor(model.Since140, counters),
	}
}

func loggersFor(envoy model.Generation, counters []counter) (loggers []*accesslogv3.AccessLog) {
	for _, c := range counters {
		config := &statsv3.Config{Counters: []*statsv3.Config_Counter{c.config()}}
		if envoy == model.Since140 {
			config.StatsScope = &typev3.Scope{Prefix: CounterPrefix}
		} else {
			config.StatPrefix = CounterPrefix //nolint:staticcheck // 1.38 knows no other
		}
		loggers = append(loggers, logger("envoy.access_loggers.stats", c.when, config))
	}
	return loggers
}

const (
	outcomeValue = "response.headers['" + outcomeHeader + "']"
	// A callee can write the header too, and must not be able to make up tags without end.
	hasKnownOutcome = outcomeValue + " in ['deadline', 'capacity', 'budget', 'breaker', 'attempts', 'unavailable']"
	refusedForTime  = "response.code_details == 'lua_response' && (response.code == 504 || response.grpc_status == 4)"
)

func outcomeIs(outcome string) *condition { return holds(outcomeValue + " == '" + outcome + "'") }

type counter struct {
	name       string
	when       *condition
	amount     string // a format; 1 if empty
	callee     string // a format; the route's cluster if empty
	tag, value string
}

func (c counter) config() *statsv3.Config_Counter {
	if c.callee == "" {
		c.callee = "%UPSTREAM_CLUSTER%"
	}
	stat := &statsv3.Config_Stat{Name: c.name, Tags: []*statsv3.Config_Tag{{Name: "callee", ValueFormat: c.callee}}}
	if c.tag != "" {
		stat.Tags = append(stat.Tags, &statsv3.Config_Tag{Name: c.tag, ValueFormat: c.value})
	}
	count := &statsv3.Config_Counter{Stat: stat, ValueFormat: c.amount}
	if c.amount == "" {
		count.ValueFixed = wrapperspb.UInt64(1)
	}
	return count
}
