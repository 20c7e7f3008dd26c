package ads

import (
	"fmt"
	"strings"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"

	"github.com/retrymesh/retrymesh/model"
)

// tooOldLacks is what a proxy goes without when it gets Envoy's own settings only.
const tooOldLacks = "the retry budget as a ratio, deadline headers, min_attempt, open_after, Retry-After as a date or too long to fit, gRPC pushback, and retrymesh's counters"

var generations = []model.Generation{model.AnySupported, model.Since140, model.TooOld}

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

// Limits on the text that a proxy can make the server keep and log.
const (
	longestName   = 256
	longestReason = 2048
)

func clip(text string, most int) string {
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "…"
}
