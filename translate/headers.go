package translate

import (
	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	matcherv3 "github.com/envoyproxy/go-control-plane/envoy/type/matcher/v3"
	typev3 "github.com/envoyproxy/go-control-plane/envoy/type/v3"
)

// Headers that programs see.
const (
	timeoutHeader     = "retrymesh-timeout"
	outcomeHeader     = "retrymesh-outcome"
	retriesHeader     = "retrymesh-retries"
	errorHeader       = "retrymesh-error"
	grpcTimeoutHeader = "grpc-timeout"
	grpcStatusHeader  = "grpc-status"
	attemptHeader     = "x-envoy-attempt-count"
)

// Headers that attempt.lua puts on a response for Envoy to read. No program sees them.
const (
	retryMark   = "retrymesh-retry"
	waitMark    = "retrymesh-wait"
	excusedMark = "retrymesh-excused"
)

// silentMark is how an inbound proxy tells the caller's that the service gave no response.
// Unlike the outcome it is removed there, so no service can pass on that of another.
const silentMark = "retrymesh-silent"

func setHeader(name, value string) *corev3.HeaderValueOption {
	return &corev3.HeaderValueOption{
		Header:       &corev3.HeaderValue{Key: name, Value: value},
		AppendAction: corev3.HeaderValueOption_OVERWRITE_IF_EXISTS_OR_ADD,
	}
}

func hasHeader(name string) *routev3.HeaderMatcher {
	return &routev3.HeaderMatcher{Name: name, HeaderMatchSpecifier: &routev3.HeaderMatcher_PresentMatch{PresentMatch: true}}
}

func lacksHeader(name string) *routev3.HeaderMatcher {
	return &routev3.HeaderMatcher{Name: name, HeaderMatchSpecifier: &routev3.HeaderMatcher_PresentMatch{}}
}

func headerIs(name string, value *matcherv3.StringMatcher) *routev3.HeaderMatcher {
	return &routev3.HeaderMatcher{Name: name, HeaderMatchSpecifier: &routev3.HeaderMatcher_StringMatch{StringMatch: value}}
}

// headerWithin matches a number from start up to, but not including, end.
func headerWithin(name string, start, end int64) *routev3.HeaderMatcher {
	return &routev3.HeaderMatcher{
		Name:                 name,
		HeaderMatchSpecifier: &routev3.HeaderMatcher_RangeMatch{RangeMatch: &typev3.Int64Range{Start: start, End: end}},
	}
}

// not inverts a match on a header's value, and so also matches when the header is missing.
func not(m *routev3.HeaderMatcher) *routev3.HeaderMatcher {
	m.InvertMatch, m.TreatMissingHeaderAsEmpty = true, true
	return m
}

func isGRPC() *routev3.HeaderMatcher { return headerIs("content-type", prefix("application/grpc")) }

func exact(s string) *matcherv3.StringMatcher {
	return &matcherv3.StringMatcher{MatchPattern: &matcherv3.StringMatcher_Exact{Exact: s}}
}

func prefix(s string) *matcherv3.StringMatcher {
	return &matcherv3.StringMatcher{MatchPattern: &matcherv3.StringMatcher_Prefix{Prefix: s}}
}

func regex(expression string) *matcherv3.StringMatcher {
	return &matcherv3.StringMatcher{MatchPattern: &matcherv3.StringMatcher_SafeRegex{SafeRegex: &matcherv3.RegexMatcher{Regex: expression}}}
}
