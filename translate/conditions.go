package translate

import (
	accesslogv3 "github.com/envoyproxy/go-control-plane/envoy/config/accesslog/v3"
	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	celv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/access_loggers/filters/cel/v3"
	matcherv3 "github.com/envoyproxy/go-control-plane/envoy/type/matcher/v3"
	"google.golang.org/protobuf/types/known/wrapperspb"
)

// condition is a test on a finished call. Access logs, counters and local replies all take one.
type condition = accesslogv3.AccessLogFilter

// stateNamespace is the dynamic metadata in which lua/state.lua keeps what it knows of a call.
const stateNamespace = "retrymesh"

// Envoy's response flags.
const (
	flagTimeout   = "UT"
	flagIdle      = "SI"
	flagStreamEnd = "UMSDR" // a stream's deadline
	flagOverflow  = "UO"    // a limit on requests, or on retries in flight
	flagExhausted = "URX"
	flagNoRoute   = "NR"
)

// timeoutFlags say that the proxy ended a call for time.
var timeoutFlags = []string{flagTimeout, flagIdle, flagStreamEnd}

// unreachableFlags say that the callee gave no response, for a reason other than time.
var unreachableFlags = []string{"UH", "UF", "UC", "UR", "LR", "UPE", "DF", "NC"}

func allOf(conditions ...*condition) *condition {
	return &condition{FilterSpecifier: &accesslogv3.AccessLogFilter_AndFilter{AndFilter: &accesslogv3.AndFilter{Filters: conditions}}}
}

func anyOf(conditions ...*condition) *condition {
	return &condition{FilterSpecifier: &accesslogv3.AccessLogFilter_OrFilter{OrFilter: &accesslogv3.OrFilter{Filters: conditions}}}
}

// flagged holds for a call with any of the flags, or with any flag at all if none is given.
func flagged(flags ...string) *condition {
	return &condition{FilterSpecifier: &accesslogv3.AccessLogFilter_ResponseFlagFilter{ResponseFlagFilter: &accesslogv3.ResponseFlagFilter{Flags: flags}}}
}

func requestHas(header *routev3.HeaderMatcher) *condition {
	return &condition{FilterSpecifier: &accesslogv3.AccessLogFilter_HeaderFilter{HeaderFilter: &accesslogv3.HeaderFilter{Header: header}}}
}

func statusIs(op accesslogv3.ComparisonFilter_Op, status uint32) *condition {
	return &condition{FilterSpecifier: &accesslogv3.AccessLogFilter_StatusCodeFilter{StatusCodeFilter: &accesslogv3.StatusCodeFilter{
		Comparison: &accesslogv3.ComparisonFilter{Op: op, Value: &corev3.RuntimeUInt32{DefaultValue: status, RuntimeKey: "retrymesh.unset"}},
	}}}
}

// grpcOK tests the gRPC status. Envoy makes one up for plain HTTP, so use it only on gRPC calls.
func grpcOK(ok bool) *condition {
	return &condition{FilterSpecifier: &accesslogv3.AccessLogFilter_GrpcStatusFilter{GrpcStatusFilter: &accesslogv3.GrpcStatusFilter{
		Statuses: []accesslogv3.GrpcStatusFilter_Status{accesslogv3.GrpcStatusFilter_OK},
		Exclude:  !ok,
	}}}
}

// stateHas holds if a script has set key.
func stateHas(key string) *condition {
	return &condition{FilterSpecifier: &accesslogv3.AccessLogFilter_MetadataFilter{MetadataFilter: &accesslogv3.MetadataFilter{
		MatchIfKeyNotFound: wrapperspb.Bool(false),
		Matcher: &matcherv3.MetadataMatcher{
			Filter: stateNamespace,
			Path:   []*matcherv3.MetadataMatcher_PathSegment{{Segment: &matcherv3.MetadataMatcher_PathSegment_Key{Key: key}}},
			Value:  &matcherv3.ValueMatcher{MatchPattern: &matcherv3.ValueMatcher_PresentMatch{PresentMatch: true}},
		},
	}}}
}

func stateValue(key string) string { return "%DYNAMIC_METADATA(" + stateNamespace + ":" + key + ")%" }

// holds evaluates a CEL expression. That is slow, so put it after a cheaper condition.
func holds(expression string) *condition {
	return &condition{FilterSpecifier: &accesslogv3.AccessLogFilter_ExtensionFilter{ExtensionFilter: &accesslogv3.ExtensionFilter{
		Name:       "envoy.access_loggers.extension_filters.cel",
		ConfigType: &accesslogv3.ExtensionFilter_TypedConfig{TypedConfig: Pack(&celv3.ExpressionFilter{Expression: expression})},
	}}}
}

func failedCall() *condition {
	return anyOf(statusIs(accesslogv3.ComparisonFilter_GE, 500), flagged(), allOf(requestHas(isGRPC()), grpcOK(false)))
}

func servedCall() *condition {
	return allOf(
		statusIs(accesslogv3.ComparisonFilter_GE, 100), // it is 0 if the caller left first
		statusIs(accesslogv3.ComparisonFilter_LE, 399),
		anyOf(requestHas(not(isGRPC())), grpcOK(true)),
	)
}
