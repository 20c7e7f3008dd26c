package load

import (
	"cmp"

	"github.com/retrymesh/retrymesh/model"
)

var (
	proxySchema = &schema{
		name:       "proxy",
		attributes: []string{"listen", "mode", "edge", "access_log"},
		blocks:     []*schema{inboundSchema},
	}
	inboundSchema = &schema{
		name:       "inbound",
		attributes: []string{"listen", "forward_to", "max_requests"},
		blocks:     []*schema{serverTLSSchema},
	}

	defaultListen = &model.Address{Host: "127.0.0.1", Port: 15001}
)

// decodeProxy returns the proxy of a service, which has one unless it says otherwise.
func decodeProxy(service *body, s *model.Service) *model.Proxy {
	if !read(service, "proxied", boolean).Or(true) {
		service.refuse(s.Name+" has proxied = false", "proxy")
		return nil
	}
	b := service.child("proxy")
	return &model.Proxy{
		Listen:    *cmp.Or(readListen(b, "listen"), defaultListen),
		Observe:   read(b, "mode", oneOf("enforce", "observe")).Or("enforce") == "observe",
		Edge:      read(b, "edge", boolean).Or(false),
		AccessLog: read(b, "access_log", oneOf(model.LogFailures, model.LogAll, model.LogOff)).Or(model.LogFailures),
		Inbound:   decodeInbound(b.child("inbound")),
	}
}

func decodeInbound(b *body) *model.Inbound {
	if b == nil {
		return nil
	}
	b.require("listen", `"0.0.0.0:8080"`)
	b.require("forward_to", `"127.0.0.1:9000"`)
	listen, forwardTo := readListen(b, "listen"), placed(read(b, "forward_to", address))
	maxRequests, tls := readOrOff(b, "max_requests", limit), decodeServerTLS(b.child("tls"))
	if listen == nil || forwardTo == nil {
		return nil
	}
	return &model.Inbound{Listen: *listen, ForwardTo: *forwardTo, MaxRequests: maxRequests, TLS: tls}
}
