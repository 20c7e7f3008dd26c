package load

import (
	"cmp"
	"regexp"
	"slices"
	"time"

	"github.com/retrymesh/retrymesh/model"
)

var serviceSchema = &schema{
	name:       "service",
	label:      "NAME",
	attributes: []string{"protocol", "endpoints", "hosts", "proxied", "deadline", "reserve", "replicas", "provenance", "accept"},
	blocks:     []*schema{routeSchema, callersSchema, dependencySchema, proxySchema, healthCheckSchema, clientTLSSchema, discoverySchema},
	misplaced: map[string]string{
		"timeout": callSettingAdvice, "retry": callSettingAdvice, "retry_budget": callSettingAdvice,
		"circuit_breaker": callSettingAdvice, "outlier_detection": callSettingAdvice,
	},
}

const callSettingAdvice = "Put it in a dependency block for calls that this service makes, or in a callers block for calls to it."

// Names end up in Host headers, statistics and logs.
var nameSyntax = regexp.MustCompile(`^[A-Za-z0-9]([A-Za-z0-9._-]{0,126}[A-Za-z0-9])?$`)

var defaultReserve = model.Default(10 * time.Millisecond)

// serviceBlock is a service whose dependencies have yet to be found.
type serviceBlock struct {
	service      *model.Service
	routes       routeIndex
	dependencies []*dependencyBlock
	addressed    bool // it says where it is, even if wrongly
	damaged      bool
}

func decodeService(b *body) *serviceBlock {
	faultsBefore := len(b.findings)
	checkName(b)
	s := &model.Service{
		Name:       b.label.Text,
		At:         b.at,
		Protocol:   read(b, "protocol", oneOf(model.HTTP, model.HTTP2, model.GRPC, model.TCP)).Or(model.HTTP),
		Hosts:      readList(b, "hosts", hostAlias).Or(nil),
		Deadline:   read(b, "deadline", duration),
		Reserve:    cmp.Or(read(b, "reserve", durationOrZero), defaultReserve),
		Replicas:   read(b, "replicas", count),
		Provenance: read(b, "provenance", boolean),
		Accept:     decodeAccept(b),
	}
	block := &serviceBlock{service: s}
	decodeEndpoints(b, block)
	decodeDiscovery(b, block)
	if s.Protocol == model.TCP {
		b.refuse("a tcp service sees no requests, only connections", "route", "hosts")
		if s.HasProvenance() {
			b.refuse("a tcp service has no headers to forward or mark", "provenance")
		}
	}
	s.TLS = decodeClientTLS(b.child("tls"), s)
	s.HealthCheck = decodeHealthCheck(b.child("health_check"), s.Protocol)
	s.Proxy = decodeProxy(b, s)
	block.routes = decodeRoutes(b, s)
	decodeCallers(b.child("callers"), block)
	block.damaged = b.faulty || len(b.findings) > faultsBefore

	b.each("dependency", func(b *body) { block.dependencies = append(block.dependencies, decodeDependency(b, block)) })
	slices.SortFunc(block.dependencies, func(a, b *dependencyBlock) int { return cmp.Compare(a.callee.Text, b.callee.Text) })
	return block
}

func checkName(b *body) {
	if !nameSyntax.MatchString(b.label.Text) {
		b.errorf(codeInvalidValue, b.label.At, "invalid %s name %q", b.schema.name, b.label.Text).
			Helpf("Use up to 128 letters, digits, dots, dashes and underscores, with a letter or digit at each end.")
	}
}

func decodeEndpoints(b *body, block *serviceBlock) {
	endpoints := readList(b, "endpoints", endpoint)
	block.addressed = len(endpoints.Or(nil)) > 0 || endpoints == nil && b.states("endpoints")

	first := map[string]model.Pos{}
	for _, a := range endpoints.Or(nil) {
		if earlier, repeated := first[a.String()]; repeated {
			b.findings.Add(duplicate("endpoint", a.String(), a.At, earlier))
			continue
		}
		first[a.String()] = a.At
		block.service.Endpoints = append(block.service.Endpoints, a)
	}
}
