package discovery

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/url"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
)

const (
	listTimeout = 30 * time.Second
	// watchTime bounds how long a watch that has silently died can go unnoticed.
	watchTime = 10 * time.Minute

	shortestRetry = 250 * time.Millisecond
	longestRetry  = 8 * time.Second
)

// namespace is a copy of one namespace's EndpointSlices.
type namespace struct {
	stop context.CancelFunc

	mu        sync.Mutex
	slices    map[string]*endpointSlice // by name; nil until listed
	err       error
	followers map[chan struct{}]string // the Service that each follows
}

// run lists and watches until ctx ends. A Reflector would do that too, but
// keeps to itself that the server is unreachable, which an operator must see.
func (n *namespace) run(ctx context.Context, connect func() (dynamic.ResourceInterface, error)) {
	for wait := shortestRetry; ; wait = min(2*wait, longestRetry) {
		began := time.Now()
		client, err := connect()
		if err == nil {
			err = n.mirror(ctx, client)
		}
		if err != nil && !apierrors.IsResourceExpired(err) && !apierrors.IsGone(err) {
			n.fail(err)
		}
		if time.Since(began) > listTimeout+longestRetry {
			wait = shortestRetry
		}
		if !pause(ctx, wait/2+rand.N(wait/2)) {
			return
		}
	}
}

// mirror copies the slices, and keeps the copy current for as long as one watch lasts.
func (n *namespace) mirror(ctx context.Context, client dynamic.ResourceInterface) error {
	listing, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	list, err := client.List(listing, metav1.ListOptions{LabelSelector: serviceLabel})
	if err != nil {
		return err
	}
	all := map[string]*endpointSlice{}
	for i := range list.Items {
		slice, err := decodeSlice(&list.Items[i])
		if err != nil {
			return err
		}
		all[slice.Metadata.Name] = slice
	}

	watching, cancel := context.WithTimeout(ctx, watchTime+listTimeout)
	defer cancel()
	events, err := client.Watch(watching, metav1.ListOptions{
		LabelSelector: serviceLabel, ResourceVersion: list.GetResourceVersion(), TimeoutSeconds: new(int64(watchTime.Seconds())),
	})
	if err != nil {
		return err
	}
	defer events.Stop()
	n.replace(all)
	for event := range events.ResultChan() {
		if event.Type == watch.Error {
			return apierrors.FromObject(event.Object)
		}
		slice, err := decodeSlice(event.Object)
		if err != nil {
			return err
		}
		n.update(slice, event.Type == watch.Deleted)
	}
	return nil
}

func (n *namespace) replace(all map[string]*endpointSlice) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.slices, n.err = all, nil
	for follower := range n.followers {
		wake(follower)
	}
}

func (n *namespace) update(slice *endpointSlice, deleted bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	old := n.slices[slice.Metadata.Name]
	if n.slices[slice.Metadata.Name] = slice; deleted {
		delete(n.slices, slice.Metadata.Name)
	}
	for follower, service := range n.followers {
		if service == slice.service() || old != nil && service == old.service() {
			wake(follower)
		}
	}
}

func (n *namespace) fail(err error) {
	if request, ok := errors.AsType[*url.Error](err); ok { // whose text has a whole query in it
		err = fmt.Errorf("cannot reach Kubernetes: %w", request.Err)
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.err = err
	for follower := range n.followers {
		wake(follower)
	}
}

func (n *namespace) slicesOf(service string) (found []*endpointSlice, listed bool, err error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	found = slices.DeleteFunc(slices.Collect(maps.Values(n.slices)), func(s *endpointSlice) bool { return s.service() != service })
	return found, n.slices != nil, n.err
}

// subscribe returns a channel that is ready now, and whenever the Service's slices may have changed.
func (n *namespace) subscribe(service string) chan struct{} {
	n.mu.Lock()
	defer n.mu.Unlock()
	follower := make(chan struct{}, 1)
	n.followers[follower] = service
	wake(follower)
	return follower
}

func (n *namespace) unsubscribe(follower chan struct{}) (left int) {
	n.mu.Lock()
	defer n.mu.Unlock()
	delete(n.followers, follower)
	return len(n.followers)
}

func wake(follower chan struct{}) {
	select {
	case follower <- struct{}{}:
	default:
	}
}
