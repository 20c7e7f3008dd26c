//go:build kubernetes

package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"sigs.k8s.io/yaml"
)

// apiServer is a real kube-apiserver and etcd, with RBAC, and with no controllers or nodes.
type apiServer struct {
	*mesh
	files  string
	ca     *authority
	id     identity
	client *http.Client
	kill   func()
}

func (m *mesh) apiServer() *apiServer {
	m.t.Helper()
	k := &apiServer{mesh: m, files: m.t.TempDir(), ca: newAuthority(m.t)}
	k.id = k.ca.issue("127.0.0.1")
	k.client = &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: k.ca.pool()}}, Timeout: patience}
	signing := must(x509.MarshalECPrivateKey(must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))))
	m.writeFile(k.files+"/signing.key", string(pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: signing})))
	m.writeFile(k.files+"/tokens.csv", "admin-token,admin,1,system:masters\n")
	m.daemon("etcd", "--data-dir="+k.files+"/etcd", "--unsafe-no-fsync",
		"--listen-client-urls=http://@etcd", "--advertise-client-urls=http://@etcd",
		"--listen-peer-urls=http://@etcd-peer", "--initial-advertise-peer-urls=http://@etcd-peer", "--initial-cluster=default=http://@etcd-peer")
	k.boot()
	return k
}

func (k *apiServer) boot() {
	k.t.Helper()
	k.kill = k.daemon("kube-apiserver", "--etcd-servers=http://@etcd",
		"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", fmt.Sprint("--secure-port=", k.address("kubernetes").Port),
		"--tls-cert-file="+k.id.certFile, "--tls-private-key-file="+k.id.keyFile,
		"--token-auth-file="+k.files+"/tokens.csv", "--authorization-mode=RBAC",
		"--service-account-issuer=https://kubernetes.test", "--service-account-key-file="+k.files+"/signing.key",
		"--service-account-signing-key-file="+k.files+"/signing.key",
		"--service-cluster-ip-range=192.0.2.0/24", "--endpoint-reconciler-type=none", "--watch-cache=false")
	for deadline := time.Now().Add(4 * patience); k.request("admin-token", "GET", "/readyz", "").status != http.StatusOK; time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			k.t.Fatal("kube-apiserver did not become ready")
		}
	}
}

func (k *apiServer) request(token, method, path, body string) reply {
	contentType := "application/yaml"
	if method == "PATCH" {
		contentType = "application/apply-patch+yaml"
	}
	return send(k.client, method, k.expand("https://@kubernetes")+path, strings.NewReader(body), "Authorization: Bearer "+token, "Content-Type: "+contentType)
}

// do is a request by the administrator that must succeed with no warning.
func (k *apiServer) do(method, path, body string) string {
	k.t.Helper()
	r := k.request("admin-token", method, path, body)
	if r.status/100 != 2 || r.header.Get("Warning") != "" {
		k.t.Fatalf("%s %s: %d %s\n%s", method, path, r.status, r.header.Values("Warning"), r.body)
	}
	return r.body
}

// apply does what kubectl apply --server-side does, for each document.
func (k *apiServer) apply(manifest string) {
	k.t.Helper()
	for document := range strings.SplitSeq(manifest, "\n---\n") {
		var object struct {
			APIVersion, Kind string
			Metadata         struct{ Name, Namespace string }
		}
		if err := yaml.Unmarshal([]byte(document), &object); err != nil {
			k.t.Fatal(err)
		}
		path := "/apis/" + object.APIVersion
		if object.APIVersion == "v1" {
			path = "/api/v1"
		}
		if object.Metadata.Namespace != "" {
			path += "/namespaces/" + object.Metadata.Namespace
		}
		path += "/" + strings.ToLower(object.Kind) + "s/" + object.Metadata.Name
		k.do("PATCH", path+"?fieldManager=test&fieldValidation=Strict", document)
	}
}

// deploy applies the shipped manifests, and returns the token of the control plane's service account.
func (k *apiServer) deploy() string {
	k.t.Helper()
	for _, name := range must(filepath.Glob("../deploy/kubernetes/*.yaml")) {
		manifest := string(must(os.ReadFile(name)))
		// Only a namespace that warns says what is wrong with a Deployment's pods before there are any.
		k.apply(strings.ReplaceAll(manifest, "pod-security.kubernetes.io/enforce", "pod-security.kubernetes.io/warn"))
	}
	var issued struct{ Status struct{ Token string } }
	if err := json.Unmarshal([]byte(k.do("POST", "/api/v1/namespaces/retrymesh/serviceaccounts/xds/token", "spec: {}")), &issued); err != nil {
		k.t.Fatal(err)
	}
	return issued.Status.Token
}

func (k *apiServer) kubeconfig(token, namespace string) string {
	path := filepath.Join(k.files, "kubeconfig")
	k.writeFile(path, fmt.Sprintf(`
current-context: test
contexts: [{name: test, context: {cluster: test, user: test, namespace: %s}}]
clusters: [{name: test, cluster: {server: "https://@kubernetes", certificate-authority: %q}}]
users: [{name: test, user: {token: %q}}]`, namespace, k.ca.certFile, token))
	return path
}
