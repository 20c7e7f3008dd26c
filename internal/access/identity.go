// Package access decides which proxies may talk to the control plane, and for which service.
package access

import (
	"context"
	"crypto/x509"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"
)

// Check returns a gRPC status error unless the client of a stream may speak
// for service. On a server without TLS, any client may.
func Check(ctx context.Context, service string) error {
	client, ok := peer.FromContext(ctx)
	if !ok {
		return status.Error(codes.Unauthenticated, "the connection has no peer")
	}
	secured, ok := client.AuthInfo.(credentials.TLSInfo)
	if !ok {
		return nil
	}
	if len(secured.State.VerifiedChains) == 0 {
		return status.Error(codes.Unauthenticated, "a client certificate is required")
	}
	if names := services(secured.State.VerifiedChains[0][0]); !slices.Contains(names, service) {
		return status.Errorf(codes.PermissionDenied, "the certificate names %q, not the service %q", names, service)
	}
	return nil
}

// services are the names that a certificate may claim. Each is compared whole:
// a wildcard, or the first label of a longer name, would let one stand for many.
func services(certificate *x509.Certificate) []string {
	names := slices.Clone(certificate.DNSNames)
	for _, id := range certificate.URIs {
		path := id.EscapedPath()
		if last := path[strings.LastIndexByte(path, '/')+1:]; id.Scheme == "spiffe" && last != "" {
			names = append(names, last)
		}
	}
	return names
}
