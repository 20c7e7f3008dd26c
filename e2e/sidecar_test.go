//go:build kubernetes

package e2e

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

type container struct {
	Name          string
	Command, Args []string
	StartupProbe  struct{ Exec struct{ Command []string } }
}

// readManifests returns the manifests' containers, and the files in their ConfigMaps, by name.
func readManifests(t *testing.T) (containers map[string]container, files map[string]string) {
	containers, files = map[string]container{}, map[string]string{}
	for _, manifest := range must(filepath.Glob("../deploy/kubernetes/*.yaml")) {
		for document := range strings.SplitSeq(string(must(os.ReadFile(manifest))), "\n---\n") {
			var object struct {
				Metadata struct{ Name string }
				Data     map[string]string
				Spec     struct {
					Template struct {
						Spec struct{ InitContainers, Containers []container }
					}
				}
			}
			if err := yaml.Unmarshal([]byte(document), &object); err != nil {
				t.Fatal(err)
			}
			for _, c := range append(object.Spec.Template.Spec.InitContainers, object.Spec.Template.Spec.Containers...) {
				containers[c.Name] = c
			}
			for name, text := range object.Data {
				files[object.Metadata.Name+"/"+name] = text
			}
		}
	}
	return containers, files
}

// pod stands in for a pod's volumes, and returns what moves a command's paths and ports onto this machine.
func (m *mesh) pod(ca *authority, certified string, files map[string]string) (local func([]string) []string) {
	etc, id := m.t.TempDir(), ca.issue(certified)
	for name, source := range map[string]string{"tls/tls.crt": id.certFile, "tls/tls.key": id.keyFile, "tls/ca.crt": ca.certFile} {
		files[name] = string(must(os.ReadFile(source)))
	}
	for name, text := range files {
		_ = os.Mkdir(filepath.Dir(filepath.Join(etc, name)), 0o700) // writeFile reports what matters
		m.writeFile(filepath.Join(etc, name), text)
	}
	replacer := strings.NewReplacer("/etc/retrymesh", etc, "/var/lib/retrymesh", m.t.TempDir(), "=:18000", "=@xds", "=:18001", "=@http",
		"xds bootstrap", xdsBinary+" bootstrap --admin @admin --tls-server-name xds.retrymesh.svc", "xds.retrymesh.svc:18000", "@xds",
		"9901", fmt.Sprint(m.address("admin").Port))
	return func(args []string) (moved []string) {
		for _, arg := range args {
			moved = append(moved, m.expand(replacer.Replace(arg)))
		}
		return moved
	}
}

// There is no kubelet, so this runs the containers' commands as processes, in the order in which one would.
func TestTheShippedPodsCommandsWorkTogether(t *testing.T) {
	m := newMesh(t)
	k := m.apiServer()
	kubeconfig := k.kubeconfig(k.deploy(), "retrymesh")
	containers, files := readManifests(t)
	files["policy/shop.hcl"] = strings.Replace(files["policy/shop.hcl"], "dependency", "proxy { listen = \"@checkout\" }\ndependency", 1)
	ca := newAuthority(t)
	inControlPlane, inSidecar := m.pod(ca, "xds.retrymesh.svc", files), m.pod(ca, "checkout", map[string]string{})

	succeeds := func(command []string) bool {
		command = inSidecar(command)
		return exec.Command(command[0], command[1:]...).Run() == nil
	}
	wantEqual(t, "the bootstrap is written", succeeds(containers["bootstrap"].Command), true)
	m.daemon(envoyBinary, inSidecar(containers["envoy"].Command)[1:]...)
	eventually(t, "Envoy's admin port", func() bool { return send(http.DefaultClient, "GET", m.expand("http://@admin/ready"), nil).status != 0 })
	probe := containers["envoy"].StartupProbe.Exec.Command
	wantEqual(t, "the probe passes with no control plane", succeeds(probe), false)

	m.daemon(xdsBinary, append(inControlPlane(containers["xds"].Args), "--kubeconfig", kubeconfig)...)
	eventually(t, "the startup probe to pass", func() bool { return succeeds(probe) })
	m.wantStatus(0, "checkout", "Landed: 1 proxy in sync.")
	send(http.DefaultClient, "GET", m.expand("http://@checkout/"), nil, "Host: shipping").want(t, 503, "unavailable") // it has no pods
	m.wantSeries(series{`stopped_calls_total{callee="shipping",caller="checkout",outcome="unavailable"}`: 1})
}
