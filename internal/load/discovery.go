package load

import (
	"fmt"
	"regexp"
	"strconv"

	"github.com/zclconf/go-cty/cty"

	"github.com/retrymesh/retrymesh/model"
)

var discoverySchema = &schema{name: "discovery", label: "KIND", attributes: []string{"path", "namespace", "service", "port"}}

var (
	kubernetesNameSyntax = regexp.MustCompile(`^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$`)
	portNumberSyntax     = regexp.MustCompile(`^[0-9]+$`)
)

func decodeDiscovery(service *body, block *serviceBlock) {
	s := block.service
	service.each("discovery", func(b *body) {
		if s.Discovery != nil {
			b.findings.Add(duplicate("discovery", "", b.at, s.Discovery.At))
			return
		}
		if at, written := service.where("endpoints"); written {
			b.errorf(codeConflictingAttr, b.at, "%s has both endpoints and discovery", s.Name).
				Notef(at, "its endpoints").Helpf("Keep one of them.")
		}
		block.addressed = true
		s.Discovery = &model.Discovery{At: b.at, Kind: model.DiscoveryKind(b.label.Text)}
		switch s.Discovery.Kind {
		case model.FromFile:
			b.refuse(`it is for discovery "kubernetes"`, "namespace", "service", "port")
			b.require("path", strconv.Quote(s.Name+".endpoints"))
			s.Discovery.Path = read(b, "path", text).Or("")
		case model.FromKubernetes:
			decodeKubernetes(b, s)
		default:
			b.invalid("discovery", b.label.At, unknownChoice(b.label.Text, []string{string(model.FromFile), string(model.FromKubernetes)}))
		}
	})
}

func decodeKubernetes(b *body, s *model.Service) {
	b.refuse(`it is for discovery "file"`, "path")
	if !kubernetesNameSyntax.MatchString(s.Name) {
		b.require("service", `"checkout"`) // its own name cannot be a Service's
	}
	s.Discovery.Namespace = read(b, "namespace", kubernetesName).Or("")
	s.Discovery.Service = read(b, "service", kubernetesName).Or(s.Name)
	s.Discovery.Port = read(b, "port", kubernetesPort).Or("")
}

func kubernetesName(value cty.Value) (string, error) {
	s, err := text(value)
	if err == nil && !kubernetesNameSyntax.MatchString(s) {
		err = fmt.Errorf("%q is not a Kubernetes name: up to 63 lower-case letters, digits and dashes", s)
	}
	return s, err
}

func kubernetesPort(value cty.Value) (string, error) {
	if value.Type() == cty.Number || value.Type() == cty.String && portNumberSyntax.MatchString(value.AsString()) {
		port, err := integer(1, 65535)(value)
		return strconv.Itoa(port), err
	}
	return kubernetesName(value)
}
