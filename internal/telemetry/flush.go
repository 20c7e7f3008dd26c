package telemetry

import (
	"bytes"
	"errors"
	"maps"
	"regexp"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/retrymesh/retrymesh/envoy"
	"github.com/retrymesh/retrymesh/internal/wire"
	"github.com/retrymesh/retrymesh/translate"
)

// flush is one message from a proxy, by callee.
type flush map[string]*reading

// reading has the figures since the proxy's last flush.
type reading struct {
	figures Figures
	gauges  Gauges
}

// clusterStats are those of Envoy's own statistics that we keep, by what follows "cluster.CALLEE.".
var clusterStats = map[string]func(*reading, metric){
	envoy.LatencyStat:            func(r *reading, m metric) { r.figures.Latency = m.latency() },
	"upstream_rq_5xx":            func(r *reading, m metric) { r.figures.ServerErrors = m.amount() },
	"upstream_rq_active":         func(r *reading, m metric) { r.gauges.InFlight = m.amount() },
	"upstream_rq_pending_active": func(r *reading, m metric) { r.gauges.Waiting = m.amount() },
	"upstream_cx_active":         func(r *reading, m metric) { r.gauges.Connections = m.amount() },
	"membership_total":           func(r *reading, m metric) { r.gauges.Hosts = m.amount() },
	"membership_healthy":         func(r *reading, m metric) { r.gauges.HealthyHosts = m.amount() },
	"ejections_active":           func(r *reading, m metric) { r.gauges.EjectedHosts = m.amount() },
}

// The fields of a StreamMetricsMessage, and of the messages in it.
const (
	flushIdentifier protowire.Number = 1
	flushFamilies   protowire.Number = 2
	identifierNode  protowire.Number = 1
	nodeCluster     protowire.Number = 2
	familyName      protowire.Number = 1
	familyMetrics   protowire.Number = 4
)

var errMalformed = errors.New("not a flush")

func claimedService(message []byte) string {
	return string(wire.Find(message, flushIdentifier, identifierNode, nodeCluster).Bytes)
}

// readFlush keeps what concerns the callees that are known.
func readFlush(message []byte, known func(callee string) bool) (flush, error) {
	f, ours := flush{}, map[string]int{}
	note := func(callee []byte, keep func(*reading)) {
		r := f[string(callee)]
		if r == nil && known(string(callee)) {
			r = &reading{gauges: Gauges{Proxies: 1}}
			f[string(callee)] = r
		}
		if r != nil {
			keep(r)
		}
	}
	for family := range wire.Fields(message) {
		if family.Number == wire.Malformed {
			return nil, errMalformed
		} else if family.Number != flushFamilies {
			continue
		}
		name := wire.Find(family.Bytes, familyName).Bytes
		value := func() metric { return wire.Find(family.Bytes, familyMetrics).Bytes }
		if callee, keep := clusterStat(name); keep != nil {
			note(callee, func(r *reading) { keep(r, value()) })
		} else if callee, ok := breakerOf(name); ok && value().gauge() > 0 {
			note(callee, func(r *reading) { r.gauges.OpenBreakers = 1 })
		} else if bytes.HasPrefix(name, []byte(translate.CounterPrefix+".")) {
			ours[string(name)] = value().amount()
		}
	}
	for callee, counts := range ByCallee(ours) {
		dropOddTags(counts.RefusedRetries)
		dropOddTags(counts.StoppedCalls)
		dropOddTags(counts.LostContext)
		note([]byte(callee), func(r *reading) { r.figures.Counts = counts })
	}
	return f, nil
}

// clusterStat splits a name from its end, since a callee's may hold dots. Keep is nil for a statistic that we do not.
func clusterStat(name []byte) (callee []byte, keep func(*reading, metric)) {
	rest, ok := bytes.CutPrefix(name, []byte("cluster."))
	if !ok {
		return nil, nil
	}
	dot := bytes.LastIndexByte(rest, '.')
	if dot < 0 {
		return nil, nil
	}
	callee, stat := rest[:dot], rest[dot+1:]
	if string(stat) == "ejections_active" {
		callee = bytes.TrimSuffix(callee, []byte(".outlier_detection"))
	}
	return callee, clusterStats[string(stat)]
}

// The breaker's gauge is in the call script's scope, whose start differs between Envoy releases.
func breakerOf(name []byte) (callee []byte, ok bool) {
	if name, ok = bytes.CutSuffix(name, []byte(".breaker_opened_at")); ok {
		_, callee, ok = bytes.Cut(name, []byte("lua.retrymesh_call."))
	}
	return callee, ok
}

var tagSyntax = regexp.MustCompile(`^[a-z_-]{1,32}$`)

func dropOddTags(counts map[string]int) {
	maps.DeleteFunc(counts, func(tag string, _ int) bool { return !tagSyntax.MatchString(tag) })
}
