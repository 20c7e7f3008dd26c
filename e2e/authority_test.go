package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// identity is a certificate and its key, in memory and in PEM files.
type identity struct {
	tls.Certificate
	certFile, keyFile string
}

// authority issues certificates. Its certFile is what others trust.
type authority struct {
	identity
	t testing.TB
}

func newAuthority(t testing.TB) *authority {
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: rand.Text()}, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	return &authority{sign(t, template, nil), t}
}

// issue returns a certificate for servers and clients alike. Each name is a DNS name, an IP address or a URI.
func (a *authority) issue(names ...string) identity {
	template := &x509.Certificate{
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
	for _, name := range names {
		switch ip := net.ParseIP(name); {
		case ip != nil:
			template.IPAddresses = append(template.IPAddresses, ip)
		case strings.Contains(name, "://"):
			template.URIs = append(template.URIs, must(url.Parse(name)))
		default:
			template.DNSNames = append(template.DNSNames, name)
		}
	}
	return sign(a.t, template, &a.identity)
}

func (a *authority) pool() *x509.CertPool {
	pool := x509.NewCertPool()
	pool.AddCert(a.Leaf)
	return pool
}

// sign makes a certificate, which signs itself if there is no issuer.
func sign(t testing.TB, template *x509.Certificate, issuer *identity) identity {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
	parent, signer := template, any(key)
	if issuer != nil {
		parent, signer = issuer.Leaf, issuer.PrivateKey
	}
	dir := t.TempDir()
	save := func(name, kind string, der []byte) string {
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	certFile := save("tls.crt", "CERTIFICATE", must(x509.CreateCertificate(rand.Reader, template, parent, key.Public(), signer)))
	keyFile := save("tls.key", "PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(key)))
	return identity{must(tls.LoadX509KeyPair(certFile, keyFile)), certFile, keyFile}
}
