package translate

import (
	"cmp"
	"time"

	clusterv3 "github.com/envoyproxy/go-control-plane/envoy/config/cluster/v3"
	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	typev3 "github.com/envoyproxy/go-control-plane/envoy/type/v3"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/retrymesh/retrymesh/model"
)

func checkHealth(cluster *clusterv3.Cluster, callee *model.Service) {
	if callee.HealthCheck == nil {
		return
	}
	interval := durationpb.New(callee.HealthCheck.Interval)
	check := &corev3.HealthCheck{
		Interval:           interval,
		NoTrafficInterval:  interval, // or a cluster that has had no call is checked once a minute
		Timeout:            durationpb.New(2 * time.Second),
		UnhealthyThreshold: uint32Value(2),
		HealthyThreshold:   uint32Value(1),
	}
	host := callee.Name
	if isForeignTLS(callee) && callee.UsesDNS() {
		host = cmp.Or(callee.TLS.ServerName, callee.Endpoints[0].Host)
	} else if isForeignTLS(callee) {
		host = cmp.Or(callee.TLS.ServerName, host)
	}
	switch callee.Protocol {
	case model.TCP:
		check.HealthChecker = &corev3.HealthCheck_TcpHealthCheck_{TcpHealthCheck: &corev3.HealthCheck_TcpHealthCheck{}}
	case model.GRPC:
		check.HealthChecker = &corev3.HealthCheck_GrpcHealthCheck_{GrpcHealthCheck: &corev3.HealthCheck_GrpcHealthCheck{Authority: host}}
	default:
		http := &corev3.HealthCheck_HttpHealthCheck{
			Host:             host,
			Path:             callee.HealthCheck.Path,
			ExpectedStatuses: []*typev3.Int64Range{{Start: 200, End: 300}},
		}
		if callee.Protocol == model.HTTP2 {
			http.CodecClientType = typev3.CodecClientType_HTTP2
		}
		check.HealthChecker = &corev3.HealthCheck_HttpHealthCheck_{HttpHealthCheck: http}
	}
	cluster.HealthChecks = []*corev3.HealthCheck{check}
	cluster.IgnoreHealthOnHostRemoval = true // or a host that was removed gets calls for as long as it is healthy
	if cluster.OutlierDetection != nil {
		// A host can pass its check and fail every call; it stays out for ejection_time.
		cluster.OutlierDetection.SuccessfulActiveHealthCheckUnejectHost = wrapperspb.Bool(false)
	}
}
