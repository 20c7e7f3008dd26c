package translate

import (
	"maps"
	"math"

	accesslogv3 "github.com/envoyproxy/go-control-plane/envoy/config/accesslog/v3"
	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	streamv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/access_loggers/stream/v3"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/retrymesh/retrymesh/model"
)

var connectionFields = map[string]string{
	"time":        "%START_TIME%",
	"callee":      "%UPSTREAM_CLUSTER%",
	"host":        "%UPSTREAM_HOST%",
	"attempts":    "%UPSTREAM_REQUEST_ATTEMPT_COUNT%",
	"duration_ms": "%DURATION%",
	"flags":       "%RESPONSE_FLAGS%",
}

// The route stands in for the path, which like the query can hold a credential.
var requestFields = map[string]string{
	"request_id":    "%REQ(x-request-id)%",
	"authority":     "%REQ(:authority)%",
	"method":        "%REQ(:method)%",
	"route":         "%ROUTE_NAME%",
	"status":        "%RESPONSE_CODE%",
	"grpc_status":   "%RESP(grpc-status)%%TRAILER(grpc-status)%",
	"outcome":       "%RESP(" + outcomeHeader + ")%",
	"retry_refused": stateValue("refused"),
	"undeclared":    stateValue("undeclared"),
}

func (b *builder) httpAccessLog() []*accesslogv3.AccessLog {
	fields := maps.Clone(connectionFields)
	maps.Copy(fields, requestFields)
	if !b.native {
		// Envoy's own count includes a retry that refused itself.
		fields["attempts"] = "%TYPED_CEL('" + attemptHeader + "' in request.headers ? int(request.headers['" + attemptHeader + "']) : 0)%"
	}
	retried := requestHas(headerWithin(attemptHeader, 2, math.MaxInt32))
	return b.accessLog(fields, anyOf(failedCall(), retried, stateHas("refused"), stateHas("undeclared")))
}

func (b *builder) tcpAccessLog() []*accesslogv3.AccessLog {
	return b.accessLog(connectionFields, flagged())
}

func (b *builder) accessLog(fields map[string]string, failures *condition) []*accesslogv3.AccessLog {
	switch b.proxy.AccessLog {
	case model.LogOff:
		return nil
	case model.LogAll:
		failures = nil
	case model.LogFailures:
	}
	format := &structpb.Struct{Fields: map[string]*structpb.Value{}}
	for name, value := range fields {
		format.Fields[name] = structpb.NewStringValue(value)
	}
	return []*accesslogv3.AccessLog{logger("envoy.access_loggers.stdout", failures, &streamv3.StdoutAccessLog{
		AccessLogFormat: &streamv3.StdoutAccessLog_LogFormat{LogFormat: &corev3.SubstitutionFormatString{
			Format:          &corev3.SubstitutionFormatString_JsonFormat{JsonFormat: format},
			OmitEmptyValues: true,
		}},
	})}
}

func logger(name string, when *condition, config proto.Message) *accesslogv3.AccessLog {
	return &accesslogv3.AccessLog{Name: name, Filter: when, ConfigType: &accesslogv3.AccessLog_TypedConfig{TypedConfig: Pack(config)}}
}
