package access

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestCheck(t *testing.T) {
	for name, allowed := range map[string]bool{
		"web": true, "spiffe://example.org/ns/shop/sa/web": true, "spiffe://example.org/web": true,
		"api": false, "Web": false, "*": false, "web.shop.svc": false, "spiffe://web": false, "https://example.org/web": false,
		"spiffe://example.org/web/api": false, "spiffe://example.org/web/": false, "spiffe://example.org/api%2Fweb": false,
	} {
		certificate := &x509.Certificate{DNSNames: []string{"other", name}}
		if strings.Contains(name, "://") {
			certificate = &x509.Certificate{URIs: []*url.URL{must(url.Parse(name))}}
		}
		certificate.Subject.CommonName = "web"
		info := credentials.TLSInfo{State: tls.ConnectionState{VerifiedChains: [][]*x509.Certificate{{certificate}}}}
		if err := Check(peer.NewContext(t.Context(), &peer.Peer{AuthInfo: info}), "web"); (err == nil) != allowed {
			t.Errorf("%s: got %v", name, err)
		}
	}
	if err := Check(peer.NewContext(t.Context(), &peer.Peer{}), "web"); err != nil {
		t.Errorf("without TLS: got %v", err)
	}
	if err := Check(peer.NewContext(t.Context(), &peer.Peer{AuthInfo: credentials.TLSInfo{}}), "web"); status.Code(err) != codes.Unauthenticated {
		t.Errorf("without a certificate: got %v", err)
	}
}

func selfSigned(name string) (certificate, key string) {
	private := ed25519.NewKeyFromSeed(fmt.Appendf(nil, "%32s", name))
	template := &x509.Certificate{DNSNames: []string{name}}
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: must(x509.CreateCertificate(rand.Reader, template, template, private.Public(), private))})),
		string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(private))}))
}

func TestHalfDoneRotationKeepsTheLastGoodFiles(t *testing.T) {
	dir := t.TempDir()
	files := Files{filepath.Join(dir, "cert"), filepath.Join(dir, "key"), filepath.Join(dir, "ca")}
	var log strings.Builder
	r := &rotating{files: files, log: slog.New(slog.NewTextHandler(&log, nil))}
	oldCert, oldKey := selfSigned("old")
	newCert, newKey := selfSigned("new")
	for _, step := range []struct{ cert, key, ca, serves string }{
		{oldCert, oldKey, oldCert, "old"},
		{newCert, oldKey, oldCert, "old"},
		{newCert, newKey, "", "old"},
		{newCert, newKey, oldCert + newCert[:100], "old"},
		{newCert, newKey, oldCert + newCert, "new"},
	} {
		for path, text := range map[string]string{files.Cert: step.cert, files.Key: step.key, files.CA: step.ca} {
			if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		for range 2 {
			if got := must(r.current(nil)).Certificates[0].Leaf.DNSNames[0]; got != step.serves {
				t.Errorf("serves %s, want %s", got, step.serves)
			}
		}
	}
	if n := strings.Count(log.String(), "level=ERROR"); n != 3 {
		t.Errorf("logged %d errors, want one for each fault:\n%s", n, &log)
	}
}

func TestRefusalsDoNotFloodTheLog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		refusals := Refusals{Log: slog.New(slog.NewTextHandler(&log, nil))}
		for range 2 {
			for i := range 1000 {
				refusals.Note(fmt.Sprint("reason ", i/2))
			}
			time.Sleep(repeatAfter)
		}
		if lines, first := strings.Count(log.String(), "\n"), strings.Count(log.String(), `"reason 0"`); lines != 2*mostReasons || first != 2 {
			t.Errorf("got %d lines, %d of them for the first reason", lines, first)
		}
	})
}
