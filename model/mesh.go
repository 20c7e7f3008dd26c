package model

import (
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Mesh is everything that the policy files declare, with names resolved.
type Mesh struct {
	RetryOwner       *Setting[OwnerMode]
	MaxAmplification *Setting[int]
	Defaults         Call
	Services         []*Service // sorted by name
}

// Service returns the service with that name, or nil.
func (m *Mesh) Service(name string) *Service {
	i, found := slices.BinarySearchFunc(m.Services, name, func(s *Service, name string) int {
		return strings.Compare(s.Name, name)
	})
	if !found {
		return nil
	}
	return m.Services[i]
}

// Names returns the name of every service, in order.
func (m *Mesh) Names() []string {
	names := make([]string, len(m.Services))
	for i, s := range m.Services {
		names[i] = s.Name
	}
	return names
}

// OwnerMode says which hop on a path retries when none is designated.
type OwnerMode string

// The values of retry_owner.
const (
	Nearest   OwnerMode = "nearest" // to the failure
	Outermost OwnerMode = "outermost"
	Explicit  OwnerMode = "explicit"
)

// Protocol is what a service speaks.
type Protocol string

// The values of protocol.
const (
	HTTP  Protocol = "http"
	HTTP2 Protocol = "http2"
	GRPC  Protocol = "grpc"
	TCP   Protocol = "tcp"
)

// Service is a service block.
type Service struct {
	Name        string
	At          Pos
	Protocol    Protocol
	Endpoints   []Address
	Discovery   *Discovery // nil if the endpoints are written in the policy
	Hosts       []Name     // Host values that mean this service, besides its name
	TLS         *TLS       // how callers connect to it; nil for plain text
	HealthCheck *HealthCheck
	Deadline    *Setting[time.Duration]
	Reserve     *Setting[time.Duration]
	Replicas    *Setting[int]
	Provenance  *Setting[bool]
	Proxy       *Proxy // nil if it has none of ours

	Routes  []*Route // as declared, then the catch-all
	Matches []Match  // every pattern of every route, in the order in which they are tried

	Callers      Call
	CallerRoutes map[*Route]Call
	Dependencies []*Dependency // sorted by callee
	Accept       Waivers
}

// Route returns the route with that name, or nil.
func (s *Service) Route(name string) *Route {
	if i := slices.IndexFunc(s.Routes, func(r *Route) bool { return r.Name == name }); i >= 0 {
		return s.Routes[i]
	}
	return nil
}

// CatchAll returns the route of requests that match no pattern.
func (s *Service) CatchAll() *Route { return s.Routes[len(s.Routes)-1] }

// Enforcing reports whether the service has a proxy that applies the policy.
func (s *Service) Enforcing() bool { return s.Proxy != nil && !s.Proxy.Observe }

// IsEdge reports whether the service's proxy takes its callers for outsiders.
func (s *Service) IsEdge() bool { return s.Proxy != nil && s.Proxy.Edge }

// UsesDNS reports whether proxies resolve the service's endpoints themselves.
func (s *Service) UsesDNS() bool {
	return slices.ContainsFunc(s.Endpoints, func(a Address) bool { return !a.IsIP() })
}

// Dependency is a dependency block: one service's calls to another.
type Dependency struct {
	Callee *Service
	Listen *Address // a port of its own, or nil
	Calls  []*Route // the callee's routes that it calls, in the callee's order
	Usage
	Routes map[*Route]*Usage
}

// Usage is what a dependency block, or one of its route blocks, says of its calls.
type Usage struct {
	At          Pos
	During      *Setting[[]*Route] // the caller's routes that make the calls: unset for all, empty for background
	AppAttempts *Setting[int]
	Call        Call
	Accept      Waivers
}

// Proxy is the Envoy that runs beside a service.
type Proxy struct {
	Listen    Address
	Observe   bool
	Edge      bool
	AccessLog AccessLog
	Inbound   *Inbound
}

// AccessLog says which calls a proxy logs.
type AccessLog string

// The values of access_log.
const (
	LogFailures AccessLog = "failures"
	LogAll      AccessLog = "all"
	LogOff      AccessLog = "off"
)

// Inbound puts the proxy in front of its own service.
type Inbound struct {
	Listen      Address
	ForwardTo   Address
	MaxRequests *Setting[int]
	TLS         *TLS
}

// TLS is a tls block. The files are on the proxy's machine.
type TLS struct {
	At                        Pos
	CAFile, CertFile, KeyFile string
	ServerName                string
}

// HealthCheck is a health_check block.
type HealthCheck struct {
	Path     string // for HTTP only
	Interval time.Duration
}

// Name is a string that remembers where it was written.
type Name struct {
	Text string
	At   Pos
}

// Waiver is one entry of an accept attribute.
type Waiver struct {
	Code, Reason string
	At           Pos
}

// Waivers is an accept attribute, sorted by code.
type Waivers []*Waiver

// For returns the waiver for a finding's code, or nil.
func (ws Waivers) For(code string) *Waiver {
	for _, w := range ws {
		if w.Code == code {
			return w
		}
	}
	return nil
}

// Address is a host, by name or by IP address, and a port.
type Address struct {
	Host string
	Port uint16
	At   Pos
}

func (a Address) String() string { return net.JoinHostPort(a.Host, strconv.Itoa(int(a.Port))) }

// IP returns the host as an IP address, which is invalid if it is a name.
func (a Address) IP() netip.Addr {
	ip, _ := netip.ParseAddr(a.Host)
	return ip
}

// IsIP reports whether the host needs no resolving.
func (a Address) IsIP() bool { return a.IP().IsValid() }
