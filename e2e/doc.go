// Package e2e tests the built binary with real Envoys, by counting the requests that reach a backend.
package e2e
