package translate

import (
	"math"
	"slices"
	"time"

	clusterv3 "github.com/envoyproxy/go-control-plane/envoy/config/cluster/v3"
	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	httpv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/upstreams/http/v3"
	typev3 "github.com/envoyproxy/go-control-plane/envoy/type/v3"
	"google.golang.org/protobuf/types/known/anypb"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/retrymesh/retrymesh/model"
)

const (
	// noLimit is written out because Envoy reads an unset limit as 1024, or as 3 for retries.
	noLimit = math.MaxInt32

	// patientConnect is for where the policy sets no connect timeout. Envoy must have one; this is about the kernel's.
	patientConnect = 2 * time.Minute
)

// A cluster does not depend on who owns retries, if that can be avoided: any
// change to it closes its connections and brings its ejected hosts back.
func (b *builder) addDependencyCluster(link *model.Link) {
	callee := link.Callee
	cluster := newCluster(callee.Name)
	options := protocolOptions(callee.Protocol)
	cluster.TransportSocket = clientTLS(callee)
	if !b.proxy.Observe {
		cluster.ConnectTimeout = durationpb.New(link.Call.ConnectTimeout.Value)
		limit(cluster.CircuitBreakers.Thresholds[0], link)
		detectOutliers(cluster, options, link.Call.Outlier)
		checkHealth(cluster, callee)
	}
	if callee.Protocol != model.TCP {
		setProtocol(cluster, options)
	} else if b.dials(link) > 1 {
		// A tcp re-dial cannot be told to avoid the last host, and a dead one always has the fewest connections.
		cluster.LbPolicy = clusterv3.Cluster_ROUND_ROBIN
	}
	b.addCluster(cluster, callee.Endpoints)
}

func newCluster(name string) *clusterv3.Cluster {
	return &clusterv3.Cluster{
		Name:           name,
		ConnectTimeout: durationpb.New(patientConnect),
		LbPolicy:       clusterv3.Cluster_LEAST_REQUEST,
		CommonLbConfig: &clusterv3.Cluster_CommonLbConfig{
			HealthyPanicThreshold: &typev3.Percent{}, // or ejected hosts get traffic once they are the majority
			UpdateMergeWindow:     durationpb.New(0), // or ejection takes effect a second late
		},
		CircuitBreakers: &clusterv3.CircuitBreakers{Thresholds: []*clusterv3.CircuitBreakers_Thresholds{{
			MaxRequests:        uint32Value(noLimit),
			MaxConnections:     uint32Value(noLimit),
			MaxPendingRequests: uint32Value(noLimit),
			MaxRetries:         uint32Value(noLimit),
		}}},
	}
}

func limit(thresholds *clusterv3.CircuitBreakers_Thresholds, link *model.Link) {
	breaker, budget := link.Call.Breaker, link.Call.Budget
	thresholds.MaxConnections = uint32Value(breaker.MaxConnections.Or(noLimit))
	thresholds.MaxPendingRequests = uint32Value(breaker.MaxPendingRequests.Or(noLimit))
	if link.Callee.Protocol == model.TCP {
		return
	}
	thresholds.MaxRequests = uint32Value(breaker.MaxRequests.Or(noLimit))

	// Envoy's own budget limits retries in flight, and cannot tell a re-dial from a retry.
	// Roles decide, not attempts, so that suspension and handover leave the cluster alone.
	onlyRedials := link.Call.ConnectAttempts.Value > 1 && !slices.ContainsFunc(link.Hops, func(hop *model.Hop) bool {
		return hop.Role.Owns() || hop.Asks && hop.Callee.HasProvenance()
	})
	if budget.Enabled.Value && !onlyRedials {
		thresholds.MaxRetries = nil
		thresholds.RetryBudget = &clusterv3.CircuitBreakers_Thresholds_RetryBudget{
			BudgetPercent:       &typev3.Percent{Value: budget.Percent.Value},
			MinRetryConcurrency: uint32Value(budget.Burst.Value), // or it would refuse what the token bucket allows
		}
	}
}

func protocolOptions(protocol model.Protocol) *httpv3.HttpProtocolOptions {
	explicit := &httpv3.HttpProtocolOptions_ExplicitHttpConfig{}
	if protocol == model.HTTP {
		explicit.ProtocolConfig = &httpv3.HttpProtocolOptions_ExplicitHttpConfig_HttpProtocolOptions{HttpProtocolOptions: &corev3.Http1ProtocolOptions{EnableTrailers: true}}
	} else {
		explicit.ProtocolConfig = &httpv3.HttpProtocolOptions_ExplicitHttpConfig_Http2ProtocolOptions{Http2ProtocolOptions: &corev3.Http2ProtocolOptions{}}
	}
	return &httpv3.HttpProtocolOptions{UpstreamProtocolOptions: &httpv3.HttpProtocolOptions_ExplicitHttpConfig_{ExplicitHttpConfig: explicit}}
}

func setProtocol(cluster *clusterv3.Cluster, options *httpv3.HttpProtocolOptions) {
	cluster.TypedExtensionProtocolOptions = map[string]*anypb.Any{string(options.ProtoReflect().Descriptor().FullName()): Pack(options)}
}
