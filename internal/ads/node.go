package ads

import (
	"fmt"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"

	"github.com/retrymesh/retrymesh/model"
)

// tooOldLacks is what a proxy goes without when it gets Envoy's own settings only.
const tooOldLacks = "the retry budget as a ratio, deadline headers, min_attempt, open_after, Retry-After as a date or too long to fit, gRPC pushback, and retrymesh's counters"

// generation tells from a node which config it can take. One that names no version is taken to be supported.
func generation(node *corev3.Node) model.Generation {
	switch v := node.GetUserAgentBuildVersion().GetVersion(); {
	case v.GetMajorNumber() == 0:
		return model.AnySupported
	case v.GetMajorNumber() > 1 || v.GetMinorNumber() >= 40:
		return model.Since140
	case v.GetMinorNumber() < 38:
		return model.TooOld
	}
	return model.AnySupported
}

func release(node *corev3.Node) string {
	v := node.GetUserAgentBuildVersion().GetVersion()
	return fmt.Sprintf("%d.%d.%d", v.GetMajorNumber(), v.GetMinorNumber(), v.GetPatch())
}
