// Package envoy writes bootstraps, and finds and runs an Envoy.
//
// It is not a supported API and may change in any release.
package envoy
