package translate

import (
	"fmt"
	"math"
	"strings"
	"time"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/retrymesh/retrymesh/model"
)

// settings is what a script is told about a route, in the form that lua/settings.lua reads.
type settings string

func (s settings) with(name string, value any) settings {
	return s + settings(fmt.Sprintf(" %s=%v", name, value))
}

func (s settings) withFlag(name string, on bool) settings {
	if !on {
		return s
	}
	return s.with(name, 1)
}

func (s settings) withTime(name string, d time.Duration) settings {
	if d == model.Unlimited {
		return s
	}
	return s.with(name, d.Milliseconds())
}

func (s settings) withSet(name string, members []int) settings {
	if len(members) == 0 {
		return s
	}
	return s.with(name, strings.ReplaceAll(fmt.Sprint(members), " ", ","))
}

func (r rule) sharedSettings() settings {
	s := settings("callee="+r.link.Callee.Name).withTime("min_attempt", r.minAttempt).withTime("try", r.try())
	return r.withProvenance(s.withFlag("streams", r.timeout == model.Unlimited))
}

func (r rule) callSettings() settings {
	s := r.sharedSettings().withTime("timeout", r.timeout).withFlag("undeclared", r.hop == nil)
	if breaker := r.link.Call.Breaker; breaker.OpenAfter.On() {
		s = s.with("open_after", breaker.OpenAfter.Value).withTime("open_for", breaker.OpenFor.Value)
	}
	return s
}

func (r rule) attemptSettings() settings {
	s := r.sharedSettings()
	if !r.retries {
		return s
	}
	retry := r.hop.Call.Retry
	var codes []int
	for _, code := range retry.On.Value.GRPCCodes {
		codes = append(codes, code.Number)
	}
	base, longest := retry.Backoff()
	s = s.with("attempts", r.hop.MostAttempts()).with("max_body", retry.MaxBodyBytes.Value).
		withTime("backoff_base", base).withTime("backoff_max", longest).
		withFlag("any_5xx", retry.On.Value.Any5xx).withSet("statuses", retry.On.Value.Statuses).withSet("grpc_codes", codes)
	if budget := r.link.Call.Budget; budget.Enabled.Value {
		const roundingSlack = 1e-6 // 0.29 x 100 is just under 29
		s = s.with("earn", int(math.Floor(budget.Percent.Value*100+roundingSlack))).
			with("burst", budget.Burst.Value).with("initial", budget.InitialTokens())
	}
	return s
}

// runScript switches a script on for a route, and gives it its settings.
func runScript(route *routev3.Route, filter string, s settings) {
	switchOn(route, filter)
	if route.Metadata == nil {
		route.Metadata = &corev3.Metadata{FilterMetadata: map[string]*structpb.Struct{}}
	}
	route.Metadata.FilterMetadata[filter] = &structpb.Struct{Fields: map[string]*structpb.Value{"settings": structpb.NewStringValue(string(s))}}
}
