package model

import (
	"path"
	"path/filepath"
)

// Discovery is a discovery block: where a service's endpoints are looked up while the control plane runs.
type Discovery struct {
	At   Pos
	Kind DiscoveryKind

	Path string // of a file, as written; see [Discovery.File]

	Namespace string // empty for that of the control plane's credentials
	Service   string
	Port      string // a name or a number; empty for the only one
}

// DiscoveryKind is the label of a discovery block.
type DiscoveryKind string

// The kinds of discovery.
const (
	FromFile       DiscoveryKind = "file"
	FromKubernetes DiscoveryKind = "kubernetes"
)

// File is where to open Path, which is relative to the policy file that names it.
func (d *Discovery) File() string {
	if filepath.IsAbs(d.Path) {
		return d.Path
	}
	return filepath.Join(filepath.Dir(d.At.File), d.Path)
}

func (d *Discovery) String() string {
	if d.Kind == FromFile {
		return "file " + d.Path
	}
	name := "kubernetes " + path.Join(d.Namespace, d.Service)
	if d.Port != "" {
		name += ":" + d.Port
	}
	return name
}
