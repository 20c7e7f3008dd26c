package ads

import (
	"errors"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	discoveryv3 "github.com/envoyproxy/go-control-plane/envoy/service/discovery/v3"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/retrymesh/retrymesh/internal/wire"
)

const (
	requestNode       protowire.Number = 2
	nodeExtensions    protowire.Number = 9
	responseResources protowire.Number = 2
	anyTypeURL        protowire.Number = 1
	anyValue          protowire.Number = 2
)

// readRequest is Recv without the node's list of extensions, which is nearly all of its 60 KB.
func readRequest(conn connection) (*discoveryv3.DiscoveryRequest, error) {
	request := &discoveryv3.DiscoveryRequest{}
	return request, conn.RecvMsg(wire.Reader(func(message []byte) error {
		node := wire.Find(message, requestNode)
		if node.Bytes == nil {
			return proto.Unmarshal(message, request)
		}
		err := proto.Unmarshal(wire.Without(message, requestNode), request)
		request.Node = &corev3.Node{}
		return errors.Join(err, proto.Unmarshal(wire.Without(node.Bytes, nodeExtensions), request.Node))
	}))
}

// sendResponse is Send without a copy of the resources for each proxy.
func sendResponse(conn connection, response *discoveryv3.DiscoveryResponse) error {
	head, err := proto.Marshal(&discoveryv3.DiscoveryResponse{TypeUrl: response.TypeUrl, VersionInfo: response.VersionInfo, Nonce: response.Nonce})
	if err != nil {
		return err
	}
	typeURL := protowire.AppendString(protowire.AppendTag(nil, anyTypeURL, protowire.BytesType), response.TypeUrl)
	parts := wire.Parts{head}
	for _, r := range response.Resources {
		parts = append(parts, wire.Nest(responseResources, append(wire.Parts{typeURL}, wire.Nest(anyValue, wire.Parts{r.Value})...))...)
	}
	return conn.SendMsg(parts)
}
