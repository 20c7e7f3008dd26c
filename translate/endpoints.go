package translate

import (
	"cmp"
	"slices"

	clusterv3 "github.com/envoyproxy/go-control-plane/envoy/config/cluster/v3"
	endpointv3 "github.com/envoyproxy/go-control-plane/envoy/config/endpoint/v3"
	dnscommonv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/clusters/common/dns/v3"
	dnsv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/clusters/dns/v3"
	"google.golang.org/protobuf/proto"

	"github.com/retrymesh/retrymesh/model"
)

// addCluster adds a cluster with its hosts: by EDS if they are addresses, so that they change without it.
func (b *builder) addCluster(cluster *clusterv3.Cluster, hosts []model.Address) {
	if b.static || hasName(hosts) {
		SetHosts(cluster, hosts)
	} else {
		cluster.ClusterDiscoveryType = &clusterv3.Cluster_Type{Type: clusterv3.Cluster_EDS}
		cluster.EdsClusterConfig = &clusterv3.Cluster_EdsClusterConfig{EdsConfig: FromADS()}
		b.Endpoints = append(b.Endpoints, Assignment(cluster.Name, hosts))
	}
	b.Clusters = append(b.Clusters, cluster)
}

// SetHosts writes a cluster's hosts into it. Envoy resolves any names among them.
func SetHosts(cluster *clusterv3.Cluster, hosts []model.Address) {
	cluster.LoadAssignment = Assignment(cluster.Name, hosts)
	if hasName(hosts) {
		// Both families at once would send half the calls nowhere on a network that routes only one.
		setClusterType(cluster, "envoy.clusters.dns", &dnsv3.DnsCluster{DnsLookupFamily: dnscommonv3.DnsLookupFamily_V4_PREFERRED})
	}
}

func setClusterType(cluster *clusterv3.Cluster, name string, config proto.Message) {
	cluster.ClusterDiscoveryType = &clusterv3.Cluster_ClusterType{ClusterType: &clusterv3.Cluster_CustomClusterType{Name: name, TypedConfig: Pack(config)}}
}

func hasName(hosts []model.Address) bool {
	return slices.ContainsFunc(hosts, func(a model.Address) bool { return !a.IsIP() })
}

// Assignment lists a cluster's hosts, in an order that does not depend on the one given.
func Assignment(cluster string, hosts []model.Address) *endpointv3.ClusterLoadAssignment {
	hosts = slices.SortedFunc(slices.Values(hosts), func(a, b model.Address) int {
		return cmp.Or(cmp.Compare(a.Host, b.Host), cmp.Compare(a.Port, b.Port))
	})
	group := &endpointv3.LocalityLbEndpoints{}
	for _, host := range hosts {
		group.LbEndpoints = append(group.LbEndpoints, &endpointv3.LbEndpoint{
			HostIdentifier: &endpointv3.LbEndpoint_Endpoint{Endpoint: &endpointv3.Endpoint{Address: SocketAddress(host)}},
		})
	}
	return &endpointv3.ClusterLoadAssignment{ClusterName: cluster, Endpoints: []*endpointv3.LocalityLbEndpoints{group}}
}
