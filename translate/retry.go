package translate

import (
	"strings"
	"time"

	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	previoushostsv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/retry/host/previous_hosts/v3"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/retrymesh/retrymesh/model"
)

// Envoy finds another host by picking at random until it has one. Least
// requests favours a host that has just failed, so it may need many picks.
const hostPicks = 64

// Envoy discards a longer wait than this and retries soon instead, so it must be out of reach.
const longestPushback = 365 * 24 * time.Hour

var anotherHost = []*routev3.RetryPolicy_RetryHostPredicate{{
	Name:       "previous_hosts",
	ConfigType: &routev3.RetryPolicy_RetryHostPredicate_TypedConfig{TypedConfig: Pack(&previoushostsv3.PreviousHostsPredicate{})},
}}

func (b *builder) retryPolicy(r rule) *routev3.RetryPolicy {
	policy := &routev3.RetryPolicy{RetryHostPredicate: anotherHost, HostSelectionRetryMaxAttempts: hostPicks}
	if !r.retries {
		if b.dials(r.link) == 1 {
			return nil
		}
		policy.RetryOn, policy.NumRetries = "connect-failure", uint32Value(b.dials(r.link)-1)
		return policy
	}

	retry := r.hop.Call.Retry
	base, longest := retry.Backoff()
	policy.NumRetries = uint32Value(r.hop.MostAttempts() - 1)
	policy.RetryBackOff = &routev3.RetryPolicy_RetryBackOff{BaseInterval: durationpb.New(base), MaxInterval: durationpb.New(longest)}
	if try := r.try(); try != model.Unlimited {
		policy.PerTryTimeout = durationpb.New(try)
	}

	on, waitHeader := retry.On.Value, waitMark
	var conditions []string
	if on.ConnectFailure {
		conditions = append(conditions, "connect-failure")
	}
	if on.Reset || on.Any5xx {
		conditions = append(conditions, "reset")
	}
	if b.native {
		conditions, waitHeader = append(conditions, nativeConditions(on, policy)...), "retry-after"
	} else {
		conditions = append(conditions, "retriable-headers")
		policy.RetriableHeaders = []*routev3.HeaderMatcher{hasHeader(retryMark)}
	}
	policy.RetryOn = strings.Join(conditions, ",")
	policy.RateLimitedRetryBackOff = &routev3.RetryPolicy_RateLimitedRetryBackOff{
		ResetHeaders: []*routev3.RetryPolicy_ResetHeader{{Name: waitHeader}},
		MaxInterval:  durationpb.New(longestPushback),
	}
	return policy
}

// nativeConditions has Envoy judge responses itself, where attempt.lua cannot.
func nativeConditions(on model.RetryOn, policy *routev3.RetryPolicy) (conditions []string) {
	if on.Any5xx {
		conditions = append(conditions, "5xx")
	}
	for _, status := range on.Statuses {
		policy.RetriableStatusCodes = append(policy.RetriableStatusCodes, uint32(status))
	}
	if len(on.Statuses) > 0 {
		conditions = append(conditions, "retriable-status-codes")
	}
	for _, code := range on.GRPCCodes {
		conditions = append(conditions, code.Name)
	}
	return conditions
}
