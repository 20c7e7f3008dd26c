package change

import (
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/retrymesh/retrymesh/model"
	"github.com/retrymesh/retrymesh/translate"
)

// Proxy is a service whose proxies are sent something new.
type Proxy struct {
	Service   string
	Parts     []string // the kinds of resource that differ, or else "added" or "removed"
	Untouched bool     // its own file is as it was
}

// proxyChanges compares the very resources that would be served, so it misses no setting.
func proxyChanges(was, is *model.Caller) (parts []string) {
	had, has := was != nil && was.Service.Proxy != nil, is != nil && is.Service.Proxy != nil
	switch {
	case !had && !has:
		return nil
	case !had:
		return []string{"added"}
	case !has:
		return []string{"removed"}
	}
	before, after := translate.Proxy(was), translate.Proxy(is)
	note := func(part string, same bool) {
		if !same {
			parts = append(parts, part)
		}
	}
	note("listeners", equal(before.Listeners, after.Listeners))
	note("routes", equal(before.Routes, after.Routes))
	note("clusters", equal(before.Clusters, after.Clusters))
	note("endpoints", equal(before.Endpoints, after.Endpoints) && slices.Equal(sources(was), sources(is)))
	return parts
}

func equal[M proto.Message](a, b []M) bool {
	return slices.EqualFunc(a, b, func(x, y M) bool { return proto.Equal(x, y) })
}

// sources lists where the endpoints that are not in the policy come from.
func sources(caller *model.Caller) (names []string) {
	for _, link := range caller.Links {
		if discovery := link.Callee.Discovery; discovery != nil {
			names = append(names, discovery.String())
		}
	}
	return names
}
