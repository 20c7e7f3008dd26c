package envoy

import (
	bootstrapv3 "github.com/envoyproxy/go-control-plane/envoy/config/bootstrap/v3"
	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	metricsv3 "github.com/envoyproxy/go-control-plane/envoy/config/metrics/v3"
	matcherv3 "github.com/envoyproxy/go-control-plane/envoy/type/matcher/v3"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/retrymesh/retrymesh/translate"
)

// LatencyStat ends the name of a cluster's histogram of whole calls, retries included.
const LatencyStat = "upstream_rq_time"

// LatencyBuckets are that histogram's upper bounds, in milliseconds. They include
// Envoy's own, which are too far apart to tell 510 ms from a timeout of 850.
var LatencyBuckets = [...]float64{
	0.5, 1, 2, 3, 5, 7, 10, 15, 25, 35, 50, 70, 100, 140, 190, 250, 350, 500, 700, 850,
	1000, 1400, 1900, 2500, 3500, 5000, 7000, 10_000, 15_000, 30_000, 60_000, 300_000, 600_000, 1_800_000, 3_600_000,
}

// pushStats has the proxy send its statistics to the control plane at each flush.
//
// There is no stats_matcher, although it would make a flush much smaller: what one
// excludes is gone from the admin port too. Envoy 1.36 refuses batch_size.
func pushStats(bootstrap *bootstrapv3.Bootstrap) {
	bootstrap.StatsSinks = []*metricsv3.StatsSink{{
		Name: "envoy.stat_sinks.metrics_service",
		ConfigType: &metricsv3.StatsSink_TypedConfig{TypedConfig: translate.Pack(&metricsv3.MetricsServiceConfig{
			TransportApiVersion: corev3.ApiVersion_V3,
			GrpcService: &corev3.GrpcService{TargetSpecifier: &corev3.GrpcService_EnvoyGrpc_{
				EnvoyGrpc: &corev3.GrpcService_EnvoyGrpc{ClusterName: xdsCluster},
			}},
			// With totals, a proxy that moved to another replica would have its whole past counted twice.
			ReportCountersAsDeltas: wrapperspb.Bool(true),
			HistogramEmitMode:      metricsv3.HistogramEmitMode_HISTOGRAM,
		})},
	}}
	bootstrap.StatsConfig = &metricsv3.StatsConfig{HistogramBucketSettings: []*metricsv3.HistogramBucketSettings{{
		Match:   &matcherv3.StringMatcher{MatchPattern: &matcherv3.StringMatcher_Suffix{Suffix: "." + LatencyStat}},
		Buckets: LatencyBuckets[:],
	}}}
}
