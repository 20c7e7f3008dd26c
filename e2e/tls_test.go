package e2e

import (
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"testing"
)

func (m *mesh) tlsBackend(name string, id identity) *backend {
	listener := must(net.Listen("tcp", m.address(name).String()))
	return m.backendOn(tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{id.Certificate}}), answer(200))
}

func TestTLSCalleeIsVerifiedByName(t *testing.T) {
	t.Parallel()
	ca, stranger := newAuthority(t), newAuthority(t)
	trusting := fmt.Sprintf("ca_file = %q\n", ca.certFile)
	const named = `server_name = "pay.example"`
	for name, c := range map[string]struct {
		id       identity
		host     string // of the endpoint
		settings string
		wantHost string // empty if the call must fail
	}{
		"server_name":          {ca.issue("pay.example"), "127.0.0.1", trusting + named, "pay.example"},
		"wildcard":             {ca.issue("*.pay.example"), "127.0.0.1", trusting + `server_name = "eu.pay.example"`, "eu.pay.example"},
		"endpoint's name":      {ca.issue("localhost"), "localhost", trusting, "localhost"},
		"endpoint's address":   {ca.issue("127.0.0.1"), "127.0.0.1", trusting, "api"},
		"not server_name":      {ca.issue("other.example", "127.0.0.1"), "127.0.0.1", trusting + named, ""},
		"not endpoint's name":  {ca.issue("other.example", "api"), "localhost", trusting, ""},
		"not endpoint address": {ca.issue("api"), "127.0.0.1", trusting, ""},
		"another authority":    {stranger.issue("pay.example"), "127.0.0.1", trusting + named, ""},
		"system roots":         {ca.issue("pay.example"), "127.0.0.1", named, ""},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMesh(t)
			api := m.tlsBackend("api", c.id)
			web := m.webCalling("", fmt.Sprintf("proxied = false\nendpoints = [\"%s:%d\"]\ntls {\n%s\n}", c.host, m.address("api").Port, c.settings))
			got := web.get("http://api/")
			if c.wantHost == "" {
				got.want(t, 503, "unavailable")
				api.wantHits(t, 0)
				return
			}
			got.want(t, 200, "")
			hit := api.wantHits(t, 1)[0]
			wantEqual(t, "Host", hit.Host, c.wantHost)
			wantEqual(t, "X-Forwarded-Proto", hit.Header.Get("X-Forwarded-Proto"), "")
			if c.wantHost != "api" {
				wantEqual(t, "SNI", hit.TLS.ServerName, c.wantHost)
			}
		})
	}
}

func TestInboundRequiresAClientCertificate(t *testing.T) {
	t.Parallel()
	m := newMesh(t)
	ca := newAuthority(t)
	server, client := ca.issue("api.internal"), ca.issue("web")
	program := m.backend("program", answer(200))
	web := m.webCalling("", fmt.Sprintf(`
		tls {
			server_name = "api.internal"
			ca_file     = %[1]q
			cert_file   = %[2]q
			key_file    = %[3]q
		}
		proxy {
			listen = "@api-out"
			inbound {
				listen     = "@api"
				forward_to = "@program"
				tls {
					ca_file   = %[1]q
					cert_file = %[4]q
					key_file  = %[5]q
				}
			}
		}`, ca.certFile, client.certFile, client.keyFile, server.certFile, server.keyFile))
	m.proxy("api")

	web.get("http://api/").want(t, 200, "")
	wantEqual(t, "Host", program.wantHits(t, 1)[0].Host, "api")

	direct := func(certificates ...tls.Certificate) int {
		config := &tls.Config{RootCAs: ca.pool(), ServerName: "api.internal", Certificates: certificates}
		return send(&http.Client{Transport: &http.Transport{TLSClientConfig: config, DisableKeepAlives: true}}, "GET", m.expand("https://@api/"), nil).status
	}
	wantEqual(t, "status with a certificate", direct(client.Certificate), 200)
	wantEqual(t, "status with none", direct(), 0)
	wantEqual(t, "status with a stranger's", direct(newAuthority(t).issue("web").Certificate), 0)
	program.wantHits(t, 1)
}
