package envoy

import (
	"errors"
	"os"
	"path/filepath"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	tlsv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/transport_sockets/tls/v3"
	discoveryv3 "github.com/envoyproxy/go-control-plane/envoy/service/discovery/v3"
	"google.golang.org/protobuf/types/known/anypb"

	"github.com/retrymesh/retrymesh/model"
	"github.com/retrymesh/retrymesh/translate"
)

// Envoy watches a certificate's files only if a secret names them, and each secret must be a file of its own.
const (
	certificateSecret = "xds-certificate"
	trustSecret       = "xds-trust"
)

// WriteSecrets writes the files that a bootstrap with an SDSDir needs. They hold paths, and no key.
func WriteSecrets(opts Options) error {
	if err := os.MkdirAll(opts.SDSDir, 0o755); err != nil {
		return err
	}
	_, context := staticTLS(opts)
	common := context.CommonTlsContext
	return errors.Join(
		writeSecret(opts, &tlsv3.Secret{Name: certificateSecret, Type: &tlsv3.Secret_TlsCertificate{TlsCertificate: common.TlsCertificates[0]}}),
		writeSecret(opts, &tlsv3.Secret{Name: trustSecret, Type: &tlsv3.Secret_ValidationContext{ValidationContext: common.GetValidationContext()}}),
	)
}

func writeSecret(opts Options, secret *tlsv3.Secret) error {
	text, err := YAML(&discoveryv3.DiscoveryResponse{Resources: []*anypb.Any{translate.Pack(secret)}})
	if err != nil {
		return err
	}
	return os.WriteFile(secretPath(opts, secret.Name), text, 0o644)
}

func secretPath(opts Options, name string) string { return filepath.Join(opts.SDSDir, name+".yaml") }

func transportSocket(opts Options) *corev3.TransportSocket {
	socket, context := staticTLS(opts)
	if opts.SDSDir != "" {
		common := context.CommonTlsContext
		common.TlsCertificates, common.TlsCertificateSdsSecretConfigs = nil, []*tlsv3.SdsSecretConfig{fromFile(opts, certificateSecret)}
		common.ValidationContextType = &tlsv3.CommonTlsContext_ValidationContextSdsSecretConfig{ValidationContextSdsSecretConfig: fromFile(opts, trustSecret)}
		socket.ConfigType = &corev3.TransportSocket_TypedConfig{TypedConfig: translate.Pack(context)}
	}
	return socket
}

// staticTLS returns the socket that reads the files once, and the settings in it.
func staticTLS(opts Options) (*corev3.TransportSocket, *tlsv3.UpstreamTlsContext) {
	socket, context := translate.ClientTLS(opts.TLS, model.GRPC, opts.controlPlanes()), &tlsv3.UpstreamTlsContext{}
	if err := socket.GetTypedConfig().UnmarshalTo(context); err != nil {
		panic(err) // it was packed just now
	}
	return socket, context
}

func fromFile(opts Options, name string) *tlsv3.SdsSecretConfig {
	return &tlsv3.SdsSecretConfig{Name: name, SdsConfig: &corev3.ConfigSource{
		ResourceApiVersion:    corev3.ApiVersion_V3,
		ConfigSourceSpecifier: &corev3.ConfigSource_PathConfigSource{PathConfigSource: &corev3.PathConfigSource{Path: secretPath(opts, name)}},
	}}
}
