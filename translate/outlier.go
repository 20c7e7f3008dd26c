package translate

import (
	"time"

	clusterv3 "github.com/envoyproxy/go-control-plane/envoy/config/cluster/v3"
	predicatev3 "github.com/envoyproxy/go-control-plane/envoy/config/common/matcher/v3"
	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	httpv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/upstreams/http/v3"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/retrymesh/retrymesh/model"
)

func detectOutliers(cluster *clusterv3.Cluster, options *httpv3.HttpProtocolOptions, outlier model.Outlier) {
	if !outlier.Enabled.Value {
		return
	}
	ejection := outlier.EjectionTime.Value
	cluster.OutlierDetection = &clusterv3.OutlierDetection{
		Consecutive_5Xx:      uint32Value(outlier.ConsecutiveFailures.Value),
		MaxEjectionPercent:   uint32Value(outlier.MaxEjectedPercent.Value),
		BaseEjectionTime:     durationpb.New(ejection),
		MaxEjectionTime:      durationpb.New(ejection),                                                // or it grows with each ejection
		Interval:             durationpb.New(min(max(ejection/10, 10*time.Millisecond), time.Second)), // a host returns on the next tick
		EnforcingSuccessRate: uint32Value(0),                                                          // on by default, and no policy asked for it
	}
	// Envoy counts every failure that got no reply; the matcher says which replies
	// count too. Its split mode for local failures could not excuse an impatient caller's timeout.
	failed := failedResponse
	if outlier.Count.Value == model.CountLocal {
		failed = serviceSilent
	}
	options.OutlierDetection = &httpv3.HttpProtocolOptions_OutlierDetection{ErrorMatcher: failed}
}

var (
	serviceSilent = responseHas(hasHeader(silentMark), lacksHeader(excusedMark))

	// failedResponse agrees with lua/result.lua.
	failedResponse = &predicatev3.MatchPredicate{Rule: &predicatev3.MatchPredicate_OrMatch{OrMatch: &predicatev3.MatchPredicate_MatchSet{
		Rules: []*predicatev3.MatchPredicate{
			responseHas(headerWithin(":status", 500, 600), lacksHeader(excusedMark), not(headerIs(outcomeHeader, exact("capacity")))),
			responseHas(headerIs(grpcStatusHeader, regex("2|4|12|13|14|15")), lacksHeader(excusedMark)),
		},
	}}}
)

func responseHas(all ...*routev3.HeaderMatcher) *predicatev3.MatchPredicate {
	return &predicatev3.MatchPredicate{Rule: &predicatev3.MatchPredicate_HttpResponseHeadersMatch{
		HttpResponseHeadersMatch: &predicatev3.HttpHeadersMatch{Headers: all},
	}}
}
