package access

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"slices"
	"sync"

	"google.golang.org/grpc/credentials"
)

// Files are the control plane's certificate and key, and the authorities that sign its proxies'. All are PEM.
type Files struct {
	Cert, Key, CA string
}

// MutualTLS returns credentials that require a client certificate. The files
// are read for each connection, so a rotation needs no signal and no restart.
func MutualTLS(files Files, log *slog.Logger) (credentials.TransportCredentials, error) {
	r := &rotating{files: files, log: log}
	if _, err := r.reload(); err != nil {
		return nil, err
	}
	return &loggedHandshakes{credentials.NewTLS(&tls.Config{GetConfigForClient: r.current}), &Refusals{Log: log}}, nil
}

// rotating is the last set of files that made sense together.
type rotating struct {
	files Files
	log   *slog.Logger

	mu      sync.Mutex
	texts   [][]byte
	config  *tls.Config
	failure string // the last one logged
}

func (r *rotating) current(*tls.ClientHelloInfo) (*tls.Config, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch changed, err := r.reload(); {
	case err == nil:
		r.failure = ""
		if changed {
			r.log.Info("certificates reloaded", "expires", r.config.Certificates[0].Leaf.NotAfter)
		}
	case err.Error() != r.failure:
		r.failure = err.Error()
		r.log.Error("cannot reload the certificates; the last good ones stay", "error", err)
	}
	return r.config, nil
}

func (r *rotating) reload() (changed bool, err error) {
	texts := make([][]byte, 3)
	for i, name := range []string{r.files.Cert, r.files.Key, r.files.CA} {
		if texts[i], err = os.ReadFile(name); err != nil {
			return false, err
		}
	}
	if r.config != nil && slices.EqualFunc(texts, r.texts, bytes.Equal) {
		return false, nil
	}
	pair, err := tls.X509KeyPair(texts[0], texts[1])
	if err != nil {
		return false, fmt.Errorf("%s and %s: %w", r.files.Cert, r.files.Key, err)
	}
	authorities, err := parseAuthorities(texts[2])
	if err != nil {
		return false, fmt.Errorf("%s: %w", r.files.CA, err)
	}
	r.texts, r.config = texts, &tls.Config{
		Certificates:           []tls.Certificate{pair},
		ClientCAs:              authorities,
		ClientAuth:             tls.RequireAndVerifyClientCert,
		MinVersion:             tls.VersionTLS12,
		SessionTicketsDisabled: true, // every connection is judged by the authorities of its day
	}
	return true, nil
}

// parseAuthorities is stricter than AppendCertsFromPEM, which would take the first half of a half-written bundle.
func parseAuthorities(text []byte) (*x509.CertPool, error) {
	pool, found := x509.NewCertPool(), 0
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		certificate, err := x509.ParseCertificate(block.Bytes)
		if err != nil {
			return nil, err
		}
		pool.AddCert(certificate)
		found++
	}
	switch {
	case found < bytes.Count(text, []byte("-----BEGIN")):
		return nil, errors.New("a certificate in it is cut short")
	case found == 0:
		return nil, errors.New("it holds no PEM certificate")
	}
	return pool, nil
}

// loggedHandshakes says why a handshake failed, which gRPC keeps to itself.
type loggedHandshakes struct {
	credentials.TransportCredentials
	refusals *Refusals
}

func (l *loggedHandshakes) ServerHandshake(raw net.Conn) (net.Conn, credentials.AuthInfo, error) {
	secured, info, err := l.TransportCredentials.ServerHandshake(raw)
	if err != nil && !errors.Is(err, io.EOF) { // a TCP probe just hangs up
		l.refusals.Note(err.Error(), "address", raw.RemoteAddr().String())
	}
	return secured, info, err
}
