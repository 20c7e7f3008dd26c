package discovery

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

const serviceLabel = "kubernetes.io/service-name"

// endpointSlice is what we need of a discovery.k8s.io/v1 EndpointSlice.
type endpointSlice struct {
	Metadata struct {
		Name   string            `json:"name"`
		Labels map[string]string `json:"labels"`
	} `json:"metadata"`
	AddressType string          `json:"addressType"`
	Ports       []slicePort     `json:"ports"`
	Endpoints   []sliceEndpoint `json:"endpoints"`
}

type slicePort struct {
	Name     string `json:"name"`
	Protocol string `json:"protocol"`
	Port     int    `json:"port"`
}

type sliceEndpoint struct {
	Addresses  []string `json:"addresses"` // only the first has a meaning
	Conditions struct {
		Ready       *bool `json:"ready"`   // unset means true
		Serving     *bool `json:"serving"` // and here too
		Terminating bool  `json:"terminating"`
	} `json:"conditions"`
	TargetRef struct {
		Name string `json:"name"`
	} `json:"targetRef"`
}

func decodeSlice(object runtime.Object) (*endpointSlice, error) {
	fields, ok := object.(*unstructured.Unstructured)
	if !ok {
		return nil, fmt.Errorf("the API server sent a %T for an EndpointSlice", object)
	}
	slice := &endpointSlice{}
	return slice, runtime.DefaultUnstructuredConverter.FromUnstructured(fields.Object, slice)
}

func (s *endpointSlice) service() string { return s.Metadata.Labels[serviceLabel] }

// port finds a TCP port by its name or number or, if wanted is empty, as the only one.
func (s *endpointSlice) port(wanted string) (uint16, bool) {
	var found []int
	for _, p := range s.Ports {
		if cmp.Or(p.Protocol, "TCP") == "TCP" && p.Port > 0 && (wanted == "" || wanted == p.Name || wanted == strconv.Itoa(p.Port)) {
			found = append(found, p.Port)
		}
	}
	if len(found) == 0 || wanted == "" && len(found) > 1 {
		return 0, false
	}
	return uint16(found[0]), true
}

// hostsIn returns a Service's ready endpoints or, as kube-proxy does when there
// are none, those that still serve while they terminate.
func hostsIn(all []*endpointSlice, wantedPort string) ([]netip.AddrPort, error) {
	ready, draining := hostSet{}, hostSet{}
	var unusable []*endpointSlice
	usable := false
	for _, slice := range all {
		if len(slice.Endpoints) == 0 { // a Service with no pods has such a slice, with no ports either
			continue
		}
		port, ok := slice.port(wantedPort)
		if !ok || slice.AddressType == "FQDN" {
			unusable = append(unusable, slice)
			continue
		}
		usable = true
		for _, e := range slice.Endpoints {
			switch c := e.Conditions; {
			case c.Terminating && (c.Serving == nil || *c.Serving):
				draining.add(e, port)
			case !c.Terminating && (c.Ready == nil || *c.Ready):
				ready.add(e, port)
			}
		}
	}
	switch {
	case !usable && len(unusable) > 0:
		return nil, whyUnusable(unusable, wantedPort)
	case len(ready) == 0:
		return draining.hosts(), nil
	}
	return ready.hosts(), nil
}

func whyUnusable(unusable []*endpointSlice, wantedPort string) error {
	var ports []string
	for _, slice := range unusable {
		if slice.AddressType == "FQDN" {
			return errors.New("the Service's endpoints are DNS names; list those in the policy's endpoints")
		}
		for _, p := range slice.Ports {
			ports = append(ports, strings.TrimSpace(fmt.Sprintf("%s %d/%s", p.Name, p.Port, cmp.Or(p.Protocol, "TCP"))))
		}
	}
	slices.Sort(ports)
	has := cmp.Or(strings.Join(slices.Compact(ports), ", "), "none")
	if wantedPort == "" {
		return fmt.Errorf("the Service has no single TCP port, so name one with port; its pods have %s", has)
	}
	return fmt.Errorf("the Service has no TCP port %q; its pods have %s", wantedPort, has)
}

// hostSet has one address for each pod. A dual-stack pod is in two slices, and would get twice its share of calls.
type hostSet map[string]netip.AddrPort

func (s hostSet) add(e sliceEndpoint, port uint16) {
	if len(e.Addresses) == 0 {
		return
	}
	ip, err := netip.ParseAddr(e.Addresses[0])
	if err != nil {
		return
	}
	host := netip.AddrPortFrom(ip.Unmap(), port)
	pod := cmp.Or(e.TargetRef.Name, host.String())
	if other, listed := s[pod]; !listed || host.Compare(other) < 0 { // IPv4 sorts first
		s[pod] = host
	}
}

func (s hostSet) hosts() []netip.AddrPort { return slices.Collect(maps.Values(s)) }
