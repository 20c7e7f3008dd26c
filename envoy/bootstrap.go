package envoy

import (
	"time"

	bootstrapv3 "github.com/envoyproxy/go-control-plane/envoy/config/bootstrap/v3"
	clusterv3 "github.com/envoyproxy/go-control-plane/envoy/config/cluster/v3"
	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	httpv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/upstreams/http/v3"
	typev3 "github.com/envoyproxy/go-control-plane/envoy/type/v3"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/anypb"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/structpb"
	"google.golang.org/protobuf/types/known/wrapperspb"
	"sigs.k8s.io/yaml"

	"github.com/retrymesh/retrymesh/model"
	"github.com/retrymesh/retrymesh/translate"
)

const xdsCluster = "_xds"

// Options says who a proxy is and where it listens for its operator.
type Options struct {
	Service string
	NodeID  string
	Admin   model.Address

	// How to reach the control plane; not used by Static.
	XDS      model.Address
	Replicas []model.Address // its other addresses, which are tried in turn
	TLS      *model.TLS      // nil for plain text
	SDSDir   string          // where [WriteSecrets] writes, or empty to read TLS's files only at start
}

func (o Options) controlPlanes() []model.Address {
	return append([]model.Address{o.XDS}, o.Replicas...)
}

// Bootstrap returns the config of an Envoy that gets everything else from the control plane.
func Bootstrap(opts Options) *bootstrapv3.Bootstrap {
	bootstrap := base(opts)
	bootstrap.StaticResources = &bootstrapv3.Bootstrap_StaticResources{Clusters: []*clusterv3.Cluster{controlPlane(opts)}}
	pushStats(bootstrap)
	bootstrap.DynamicResources = &bootstrapv3.Bootstrap_DynamicResources{
		CdsConfig: translate.FromADS(),
		LdsConfig: translate.FromADS(),
		AdsConfig: &corev3.ApiConfigSource{
			ApiType:                   corev3.ApiConfigSource_GRPC,
			TransportApiVersion:       corev3.ApiVersion_V3,
			SetNodeOnFirstMessageOnly: true, // the node lists every extension, in some 60 KB
			GrpcServices: []*corev3.GrpcService{{TargetSpecifier: &corev3.GrpcService_EnvoyGrpc_{EnvoyGrpc: &corev3.GrpcService_EnvoyGrpc{
				ClusterName: xdsCluster,
				// By default a proxy may stay away for 30 s after the control plane is back.
				RetryPolicy: &corev3.RetryPolicy{RetryBackOff: &corev3.BackoffStrategy{
					BaseInterval: durationpb.New(250 * time.Millisecond),
					MaxInterval:  durationpb.New(2 * time.Second),
				}},
			}}}},
		},
	}
	return bootstrap
}

// Static returns the config of an Envoy that needs no control plane.
func Static(opts Options, caller *model.Caller) *bootstrapv3.Bootstrap {
	config := translate.Static(caller)
	bootstrap := base(opts)
	bootstrap.StaticResources = &bootstrapv3.Bootstrap_StaticResources{Listeners: config.Listeners, Clusters: config.Clusters}
	return bootstrap
}

func base(opts Options) *bootstrapv3.Bootstrap {
	bootstrap := &bootstrapv3.Bootstrap{
		Node: &corev3.Node{Id: opts.NodeID, Cluster: opts.Service},
		LayeredRuntime: &bootstrapv3.LayeredRuntime{Layers: []*bootstrapv3.RuntimeLayer{{
			Name: "retrymesh",
			LayerSpecifier: &bootstrapv3.RuntimeLayer_StaticLayer{StaticLayer: &structpb.Struct{Fields: map[string]*structpb.Value{
				// The default of 100 refuses a route with a long path and a few wildcards.
				"re2.max_program_size.error_level": structpb.NewNumberValue(10000),
			}}},
		}}},
	}
	if opts.Admin.Host != "" {
		bootstrap.Admin = &bootstrapv3.Admin{Address: translate.SocketAddress(opts.Admin)}
	}
	return bootstrap
}

func controlPlane(opts Options) *clusterv3.Cluster {
	options := &httpv3.HttpProtocolOptions{UpstreamProtocolOptions: &httpv3.HttpProtocolOptions_ExplicitHttpConfig_{
		ExplicitHttpConfig: &httpv3.HttpProtocolOptions_ExplicitHttpConfig{
			ProtocolConfig: &httpv3.HttpProtocolOptions_ExplicitHttpConfig_Http2ProtocolOptions{Http2ProtocolOptions: &corev3.Http2ProtocolOptions{
				// Without pings, a control plane that vanished looks like one with nothing to say.
				ConnectionKeepalive: &corev3.KeepaliveSettings{Interval: durationpb.New(5 * time.Second), Timeout: durationpb.New(3 * time.Second)},
			}},
		},
	}}
	cluster := &clusterv3.Cluster{
		Name:                          xdsCluster,
		ConnectTimeout:                durationpb.New(2 * time.Second),
		TypedExtensionProtocolOptions: map[string]*anypb.Any{string(options.ProtoReflect().Descriptor().FullName()): translate.Pack(options)},
	}
	translate.SetHosts(cluster, opts.controlPlanes())
	// ADS and the metrics service share the rotation, so without this either could get a dead replica twice running.
	cluster.OutlierDetection = &clusterv3.OutlierDetection{
		Consecutive_5Xx: wrapperspb.UInt32(1), MaxEjectionPercent: wrapperspb.UInt32(100),
		BaseEjectionTime: durationpb.New(5 * time.Second), MaxEjectionTime: durationpb.New(5 * time.Second), Interval: durationpb.New(time.Second),
	}
	// If all are ejected, all are tried.
	cluster.CommonLbConfig = &clusterv3.Cluster_CommonLbConfig{HealthyPanicThreshold: &typev3.Percent{Value: 1}, UpdateMergeWindow: durationpb.New(0)}
	if opts.TLS != nil {
		cluster.TransportSocket = transportSocket(opts)
	}
	return cluster
}

// YAML writes config as Envoy reads it, with its keys sorted.
func YAML(config proto.Message) ([]byte, error) {
	text, err := protojson.MarshalOptions{UseProtoNames: true}.Marshal(config)
	if err != nil {
		return nil, err
	}
	return yaml.JSONToYAML(text)
}
