package discovery

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/retrymesh/retrymesh/model"
)

// The dynamic client spares the binary the types of every other API group.
var endpointSlices = schema.GroupVersionResource{Group: "discovery.k8s.io", Version: "v1", Resource: "endpointslices"}

// cluster keeps one watch for each namespace, however many of its services are followed.
type cluster struct {
	kubeconfig string
	running    *sync.WaitGroup

	mu         sync.Mutex
	namespaces map[string]*namespace
}

func newCluster(kubeconfig string, running *sync.WaitGroup) *cluster {
	return &cluster{kubeconfig: kubeconfig, running: running, namespaces: map[string]*namespace{}}
}

func (c *cluster) follow(ctx context.Context, block model.Discovery, report reporter) {
	ns, changed := c.join(block)
	defer c.leave(block, changed)
	for {
		select {
		case <-changed:
		case <-ctx.Done():
			return
		}
		if found, listed, err := ns.slicesOf(block.Service); err != nil {
			report(nil, err)
		} else if listed {
			report(hostsIn(found, block.Port))
		}
	}
}

func (c *cluster) join(block model.Discovery) (*namespace, chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	ns := c.namespaces[block.Namespace]
	if ns == nil {
		ctx, stop := context.WithCancel(context.Background())
		ns = &namespace{stop: stop, followers: map[chan struct{}]string{}}
		c.namespaces[block.Namespace] = ns
		c.running.Go(func() {
			ns.run(ctx, func() (dynamic.ResourceInterface, error) { return c.connect(block.Namespace) })
		})
	}
	return ns, ns.subscribe(block.Service)
}

func (c *cluster) leave(block model.Discovery, changed chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if ns := c.namespaces[block.Namespace]; ns.unsubscribe(changed) == 0 {
		ns.stop()
		delete(c.namespaces, block.Namespace)
	}
}

// connect reads the credentials anew, so that mending them needs no restart.
func (c *cluster) connect(namespace string) (dynamic.ResourceInterface, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath, rules.MigrationRules = c.kubeconfig, nil
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{})
	config, err := loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no Kubernetes credentials: give --kubeconfig, or run in a pod that has a service account token")
	}
	if err != nil {
		return nil, fmt.Errorf("kubeconfig: %w", err)
	}
	own, _, err := loader.Namespace()
	if err != nil {
		return nil, fmt.Errorf("kubeconfig: %w", err)
	}
	config.UserAgent, config.WarningHandler = "retrymesh", rest.NoWarnings{}
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	return client.Resource(endpointSlices).Namespace(cmp.Or(namespace, own)), nil
}
