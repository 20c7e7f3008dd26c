package translate

import (
	"time"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/anypb"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/retrymesh/retrymesh/model"
)

// Pack wraps a message in an Any.
func Pack(message proto.Message) *anypb.Any {
	return &anypb.Any{TypeUrl: "type.googleapis.com/" + string(proto.MessageName(message)), Value: AppendEncoded(nil, message)}
}

// AppendEncoded adds a message to buffer. Its bytes are deterministic, since versions are hashes of them.
func AppendEncoded(buffer []byte, message proto.Message) []byte {
	buffer, err := proto.MarshalOptions{Deterministic: true, AllowPartial: true}.MarshalAppend(buffer, message) // none has a required field to check
	if err != nil {
		panic(err) // only invalid UTF-8 can cause it, and HCL has refused that
	}
	return buffer
}

// SocketAddress is an address as Envoy takes it.
func SocketAddress(a model.Address) *corev3.Address {
	return &corev3.Address{Address: &corev3.Address_SocketAddress{SocketAddress: &corev3.SocketAddress{
		Address:       a.Host,
		PortSpecifier: &corev3.SocketAddress_PortValue{PortValue: uint32(a.Port)},
	}}}
}

// FromADS names the aggregated stream as a resource's source. With a fetch
// timeout, Envoy would give up waiting and turn ready with nothing to serve.
func FromADS() *corev3.ConfigSource {
	return &corev3.ConfigSource{
		ConfigSourceSpecifier: &corev3.ConfigSource_Ads{Ads: &corev3.AggregatedConfigSource{}},
		ResourceApiVersion:    corev3.ApiVersion_V3,
		InitialFetchTimeout:   durationpb.New(0),
	}
}

func extension(name string, config proto.Message) *corev3.TypedExtensionConfig {
	return &corev3.TypedExtensionConfig{Name: name, TypedConfig: Pack(config)}
}

// timeout is always explicit: Envoy reads 0 as no limit, and unset as a default of its own.
func timeout(d time.Duration) *durationpb.Duration {
	if d == model.Unlimited {
		d = 0
	}
	return durationpb.New(d)
}

func uint32Value(n int) *wrapperspb.UInt32Value { return wrapperspb.UInt32(uint32(n)) }
