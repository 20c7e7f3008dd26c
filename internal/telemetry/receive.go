package telemetry

import (
	metricsv3 "github.com/envoyproxy/go-control-plane/envoy/service/metrics/v3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"
)

const (
	familiesField protowire.Number = 2 // of a StreamMetricsMessage
	nameField     protowire.Number = 1 // of a MetricFamily
)

// receiveKept is Recv without the statistics that we have no use for. They
// are most of a flush, and decoding them would be most of the server's work.
func receiveKept(stream grpc.ServerStream) (*metricsv3.StreamMetricsMessage, error) {
	var undecoded emptypb.Empty // to which every field is unknown, and so stays as bytes
	if err := stream.RecvMsg(&undecoded); err != nil {
		return nil, err
	}
	message := &metricsv3.StreamMetricsMessage{}
	if err := proto.Unmarshal(dropUnused(undecoded.ProtoReflect().GetUnknown()), message); err != nil {
		return nil, status.Errorf(codes.InvalidArgument, "not a flush: %v", err)
	}
	return message, nil
}

// dropUnused works in place, and leaves whatever is malformed for the decoder to refuse.
func dropUnused(wire []byte) []byte {
	kept := wire[:0]
	for len(wire) > 0 {
		_, _, size := protowire.ConsumeField(wire)
		if size < 0 {
			break
		}
		if name := leading(leading(wire, familiesField), nameField); name == nil || mayKeep(string(name)) {
			kept = append(kept, wire[:size]...)
		}
		wire = wire[size:]
	}
	return append(kept, wire...)
}

// leading returns the contents of a message's first field, or nil unless that is the one wanted.
func leading(wire []byte, wanted protowire.Number) []byte {
	number, kind, size := protowire.ConsumeTag(wire)
	if size < 0 || number != wanted || kind != protowire.BytesType {
		return nil
	}
	contents, _ := protowire.ConsumeBytes(wire[size:])
	return contents
}
