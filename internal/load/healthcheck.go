package load

import (
	"fmt"
	"regexp"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/retrymesh/retrymesh/model"
)

var healthCheckSchema = &schema{name: "health_check", attributes: []string{"path", "interval"}}

var requestPathSyntax = regexp.MustCompile(`^/[!-~]*$`)

func decodeHealthCheck(b *body, protocol model.Protocol) *model.HealthCheck {
	if b == nil {
		return nil
	}
	switch protocol {
	case model.GRPC:
		b.refuse("a gRPC service is checked with the gRPC health protocol", "path")
	case model.TCP:
		b.refuse("a tcp service is checked by connecting to it", "path")
	default:
		b.require("path", `"/healthz"`)
	}
	return &model.HealthCheck{
		Path:     read(b, "path", requestPath).Or(""),
		Interval: read(b, "interval", duration).Or(5 * time.Second),
	}
}

func requestPath(value cty.Value) (string, error) {
	s, err := text(value)
	if err == nil && !requestPathSyntax.MatchString(s) {
		err = fmt.Errorf(`%q is not a path like "/healthz"`, s)
	}
	return s, err
}
