package translate

import (
	"net/http"
	"strconv"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	hcmv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/network/http_connection_manager/v3"
	"google.golang.org/grpc/codes"
)

var outboundReplies, inboundReplies = localReplies(""), localReplies(silentMark)

// localReplies says why the proxy stopped, on the responses that Envoy makes up itself. The first match wins.
// Left alone, gRPC callers would see UNAVAILABLE for all of them, which invites a retry.
func localReplies(unreachableMark string) *hcmv3.LocalReplyConfig {
	return &hcmv3.LocalReplyConfig{Mappers: mappers(
		reply{when: requestHas(headerIs(":method", exact("CONNECT"))), outcome: "undeclared", status: http.StatusMethodNotAllowed, code: codes.Unimplemented,
			body: "CONNECT is refused, because the proxy could not see the calls in a tunnel. Use an http:// URL, and a tls block on the service."},
		reply{when: flagged(flagNoRoute), outcome: "undeclared", status: http.StatusForbidden, code: codes.PermissionDenied,
			body: `the host "%REQ(:authority)%" is not a declared dependency of this service`},
		reply{when: allOf(flagged(flagOverflow), flagged(flagTimeout)), outcome: "budget", status: http.StatusGatewayTimeout, code: codes.DeadlineExceeded},
		reply{when: allOf(flagged(flagOverflow), flagged(unreachableFlags...)), outcome: "budget", code: codes.Unavailable},
		reply{when: flagged(flagOverflow), outcome: "capacity", code: codes.ResourceExhausted},
		reply{when: flagged(timeoutFlags...), outcome: "deadline", status: http.StatusGatewayTimeout, code: codes.DeadlineExceeded},
		reply{when: flagged(flagExhausted), outcome: "attempts", code: codes.Unavailable},
		reply{when: flagged(unreachableFlags...), outcome: "unavailable", code: codes.Unavailable, mark: unreachableMark},
	)}
}

type reply struct {
	when    *condition
	outcome string
	status  int // 0 to keep Envoy's
	code    codes.Code
	body    string // empty to keep Envoy's
	mark    string // another header to set, if any
}

func mappers(replies ...reply) (all []*hcmv3.ResponseMapper) {
	for _, r := range replies {
		grpc := r.mapper(allOf(r.when, requestHas(isGRPC())))
		grpc.HeadersToAdd = append(grpc.HeadersToAdd, setHeader(grpcStatusHeader, strconv.Itoa(int(r.code))))
		all = append(all, grpc, r.mapper(r.when))
	}
	return all
}

func (r reply) mapper(when *condition) *hcmv3.ResponseMapper {
	mapper := &hcmv3.ResponseMapper{Filter: when, HeadersToAdd: []*corev3.HeaderValueOption{setHeader(outcomeHeader, r.outcome)}}
	if r.mark != "" {
		mapper.HeadersToAdd = append(mapper.HeadersToAdd, setHeader(r.mark, "1"))
	}
	if r.status != 0 {
		mapper.StatusCode = uint32Value(r.status)
	}
	if r.body != "" {
		mapper.BodyFormatOverride = &corev3.SubstitutionFormatString{Format: &corev3.SubstitutionFormatString_TextFormatSource{
			TextFormatSource: &corev3.DataSource{Specifier: &corev3.DataSource_InlineString{InlineString: "retrymesh: " + r.body + "\n"}},
		}}
	}
	return mapper
}
