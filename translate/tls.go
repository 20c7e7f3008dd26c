package translate

import (
	"cmp"
	"slices"
	"strings"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	tlsv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/transport_sockets/tls/v3"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/retrymesh/retrymesh/model"
)

// systemRoots is where Debian, Ubuntu, Alpine and Envoy's own images keep them. Envoy has no notion of its own.
const systemRoots = "/etc/ssl/certs/ca-certificates.crt"

func clientTLS(callee *model.Service) *corev3.TransportSocket {
	if callee.TLS == nil {
		return nil
	}
	return ClientTLS(callee.TLS, callee.Protocol, callee.Endpoints)
}

// ClientTLS verifies that each host is server_name, or else the name or address by which it is listed.
func ClientTLS(tls *model.TLS, protocol model.Protocol, hosts []model.Address) *corev3.TransportSocket {
	trust := &tlsv3.CertificateValidationContext{TrustedCa: file(cmp.Or(tls.CAFile, systemRoots))}
	context := &tlsv3.UpstreamTlsContext{CommonTlsContext: commonTLS(tls, protocol, trust)}
	context.CommonTlsContext.TlsParams = &tlsv3.TlsParameters{TlsMaximumProtocolVersion: tlsv3.TlsParameters_TLSv1_3} // a client's default is 1.2
	switch {
	case tls.ServerName != "" && !(model.Address{Host: tls.ServerName}).IsIP():
		context.Sni = strings.TrimSuffix(tls.ServerName, ".")
		trust.MatchTypedSubjectAltNames = []*tlsv3.SubjectAltNameMatcher{{SanType: tlsv3.SubjectAltNameMatcher_DNS, Matcher: exact(context.Sni)}}
	case tls.ServerName != "":
		trust.MatchTypedSubjectAltNames = addressMatchers([]model.Address{{Host: tls.ServerName}})
	case hasName(hosts):
		context.AutoHostSni, context.AutoSniSanValidation = true, true
	case len(hosts) == 0:
		panic("tls with no name to verify") // load refuses it; an empty list would accept any certificate
	default:
		trust.MatchTypedSubjectAltNames = addressMatchers(hosts)
	}
	return tlsSocket(context)
}

func addressMatchers(hosts []model.Address) (matchers []*tlsv3.SubjectAltNameMatcher) {
	var ips []string
	for _, host := range hosts {
		ips = append(ips, host.Host)
	}
	slices.Sort(ips)
	for _, ip := range slices.Compact(ips) {
		matchers = append(matchers, &tlsv3.SubjectAltNameMatcher{SanType: tlsv3.SubjectAltNameMatcher_IP_ADDRESS, Matcher: exact(ip)})
	}
	return matchers
}

func serverTLS(tls *model.TLS, protocol model.Protocol) *corev3.TransportSocket {
	if tls == nil {
		return nil
	}
	if tls.CAFile == "" {
		return tlsSocket(&tlsv3.DownstreamTlsContext{CommonTlsContext: commonTLS(tls, protocol, nil)})
	}
	return tlsSocket(&tlsv3.DownstreamTlsContext{
		CommonTlsContext:         commonTLS(tls, protocol, &tlsv3.CertificateValidationContext{TrustedCa: file(tls.CAFile)}),
		RequireClientCertificate: wrapperspb.Bool(true),
	})
}

func commonTLS(tls *model.TLS, protocol model.Protocol, trust *tlsv3.CertificateValidationContext) *tlsv3.CommonTlsContext {
	common := &tlsv3.CommonTlsContext{}
	if trust != nil {
		common.ValidationContextType = &tlsv3.CommonTlsContext_ValidationContext{ValidationContext: trust}
	}
	if tls.CertFile != "" {
		common.TlsCertificates = []*tlsv3.TlsCertificate{{CertificateChain: file(tls.CertFile), PrivateKey: file(tls.KeyFile)}}
	}
	if protocol == model.HTTP2 || protocol == model.GRPC {
		common.AlpnProtocols = []string{"h2"}
	}
	return common
}

func file(path string) *corev3.DataSource {
	return &corev3.DataSource{Specifier: &corev3.DataSource_Filename{Filename: path}}
}

func tlsSocket(context proto.Message) *corev3.TransportSocket {
	return &corev3.TransportSocket{Name: "envoy.transport_sockets.tls", ConfigType: &corev3.TransportSocket_TypedConfig{TypedConfig: Pack(context)}}
}
