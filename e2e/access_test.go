package e2e

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/retrymesh/retrymesh/model"
	"github.com/retrymesh/retrymesh/translate"
)

func tlsFlags(id identity, trusted *authority) []string {
	return []string{"--tls-cert", id.certFile, "--tls-key", id.keyFile, "--tls-ca", trusted.certFile}
}

func (m *mesh) launchWith(service string, flags ...string) *proxy {
	return m.launch(m.bootstrapFrom(append([]string{"--service", service, "--xds", "@xds"}, flags...)...))
}

func TestProxyGetsOnlyTheServiceThatItsCertificateNames(t *testing.T) {
	t.Parallel()
	m := newMesh(t)
	m.backend("api", answer(200))
	ours, theirs := newAuthority(t), newAuthority(t)
	m.write(webAndAPI("", "") + cronCallingAPI + "\nservice \"billing\" {\nproxy { listen = \"@billing\" }\n}")
	m.start(tlsFlags(ours.issue("127.0.0.1", "xds.example"), ours)...)

	m.launchWith("web", tlsFlags(ours.issue("web"), ours)...).ready().neverFailing()
	spiffe := append(tlsFlags(ours.issue("spiffe://example.org/ns/shop/sa/cron"), ours), "--tls-server-name", "xds.example")
	m.launchWith("cron", spiffe...).ready().neverFailing()

	anonymous := m.bootstrapFrom("--service", "billing", "--xds", "@xds")
	anonymous.StaticResources.Clusters[0].TransportSocket = translate.ClientTLS(&model.TLS{CAFile: ours.certFile}, model.GRPC, []model.Address{m.address("xds")})
	for _, c := range []struct {
		proxy  *proxy
		reason string
	}{
		{m.launchWith("billing"), "does not look like a TLS handshake"},
		{m.launch(anonymous), "client didn't provide a certificate"},
		{m.launchWith("billing", tlsFlags(theirs.issue("billing"), ours)...), "signed by unknown authority"},
		{m.launchWith("billing", tlsFlags(ours.issue("web"), ours)...), `the certificate names [\"web\"], not the service \"billing\"`},
		// And the proxy refuses a control plane that is not the one it was told of.
		{m.launchWith("billing", tlsFlags(ours.issue("billing"), theirs)...), "unknown certificate authority"},
		{m.launchWith("billing", append(tlsFlags(ours.issue("billing"), ours), "--tls-server-name", "other.example")...), "remote error: tls: unknown certificate\""},
	} {
		awaitLog(t, &m.server.log, c.reason)
		eventually(t, "it to try again", func() bool {
			stats, _ := c.proxy.Stats(t.Context())
			return stats["cluster_manager.cds.update_failure"] > 1
		})
		wantEqual(t, "updates despite: "+c.reason, c.proxy.updates(), 0)
		c.proxy.Stop()
	}
	wantEqual(t, "proxies admitted", m.server.logged("proxy connected"), 2)
}

// mounted is a certificate, its key and an authority at paths that stay the same.
type mounted struct {
	t   testing.TB
	dir string
}

func (f mounted) flags() []string {
	return []string{"--tls-cert", f.dir + "/tls.crt", "--tls-key", f.dir + "/tls.key", "--tls-ca", f.dir + "/ca.crt"}
}

func (f mounted) rotate(issuer *authority, name string) {
	id := issuer.issue(name)
	for to, from := range map[string]string{"tls.crt": id.certFile, "tls.key": id.keyFile, "ca.crt": issuer.certFile} {
		replace(f.t, filepath.Join(f.dir, to), string(must(os.ReadFile(from))))
	}
}

func TestCertificatesRotateWithNoRestart(t *testing.T) {
	onEachEnvoy(t, func(t *testing.T, m *mesh) {
		m.backend("api", echoTimeout)
		old, next := newAuthority(t), newAuthority(t)
		serverFiles, webFiles := mounted{t, t.TempDir()}, mounted{t, t.TempDir()}
		serverFiles.rotate(old, "127.0.0.1")
		webFiles.rotate(old, "web")
		m.write(webAndAPI("", "") + cronCallingAPI)
		m.start(serverFiles.flags()...)
		web := m.launchWith("web", append(webFiles.flags(), "--sds-dir", filepath.Join(t.TempDir(), "sds"))...).ready()
		web.mayReject = true // a key that arrives before its certificate
		load := web.neverFailing()

		serverFiles.rotate(next, "127.0.0.1")
		m.launchWith("cron", tlsFlags(next.issue("cron"), next)...).ready()
		m.launchWith("cron", tlsFlags(old.issue("cron"), next)...)
		awaitLog(t, &m.server.log, "signed by unknown authority")

		// Only a new connection shows which certificate web has.
		webFiles.rotate(next, "web")
		m.server.signal(t, syscall.SIGTERM)
		m.server.exitCode(t)
		m.write(webAndAPI(`timeout = "6s"`, ""))
		m.start(serverFiles.flags()...)
		web.awaitTimeout(6000)
		load.goesOn(t)
	})
}
