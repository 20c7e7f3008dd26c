package load

import (
	"slices"

	"github.com/retrymesh/retrymesh/model"
)

var (
	clientTLSSchema = &schema{name: "tls", attributes: []string{"ca_file", "cert_file", "key_file", "server_name"}}
	serverTLSSchema = &schema{name: "tls", attributes: []string{"ca_file", "cert_file", "key_file"}}
)

// decodeClientTLS reads how callers connect to s.
func decodeClientTLS(b *body, s *model.Service) *model.TLS {
	if b == nil {
		return nil
	}
	if b.states("cert_file") || b.states("key_file") {
		requireKeyPair(b)
	}
	if s.UsesDNS() && slices.ContainsFunc(s.Endpoints, model.Address.IsIP) {
		// Envoy verifies either each host's name or a fixed list, not a mixture.
		b.require("server_name", `"`+s.Name+`.example.com"`)
	}
	if s.Discovery != nil {
		// Discovered addresses change, and no certificate names them.
		b.require("server_name", `"`+s.Name+`.example.com"`)
	}
	return decodeTLS(b)
}

func decodeServerTLS(b *body) *model.TLS {
	if b == nil {
		return nil
	}
	requireKeyPair(b)
	return decodeTLS(b)
}

func requireKeyPair(b *body) {
	b.require("cert_file", `"/etc/certs/tls.crt"`)
	b.require("key_file", `"/etc/certs/tls.key"`)
}

func decodeTLS(b *body) *model.TLS {
	return &model.TLS{
		At:         b.at,
		CAFile:     read(b, "ca_file", text).Or(""),
		CertFile:   read(b, "cert_file", text).Or(""),
		KeyFile:    read(b, "key_file", text).Or(""),
		ServerName: read(b, "server_name", dnsName).Or(""),
	}
}
