package envoy

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
)

// Find returns the Envoy that ENVOY_BIN names, or else the one on PATH.
func Find() (string, error) {
	if named := os.Getenv("ENVOY_BIN"); named != "" {
		path, err := exec.LookPath(named)
		if err != nil {
			return "", fmt.Errorf("ENVOY_BIN names no program: %w", err)
		}
		return path, nil
	}
	path, err := exec.LookPath("envoy")
	if err != nil {
		return "", errors.New(`no Envoy found. Put Envoy 1.38 or later on PATH, or name it in ENVOY_BIN.
See https://www.envoyproxy.io/docs/envoy/latest/start/install; in a checkout of retrymesh, run: export ENVOY_BIN=$(make -s envoy)`)
	}
	return path, nil
}
