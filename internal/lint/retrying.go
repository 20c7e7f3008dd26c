package lint

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/retrymesh/retrymesh/internal/diag"
	"github.com/retrymesh/retrymesh/model"
)

// A path through a large mesh can have hundreds of retrying hops; the first few make the point.
const mostRetryingShown = 8

// attemptsPos is the line that sets the proxy's attempts on a hop.
func attemptsPos(hop *model.Hop) model.Pos {
	return cmp.Or(hop.Call.Retry.Attempts.At, hop.Call.Retry.Block.Pos())
}

// blame picks the line to report for a path: application retries, which the mesh cannot switch off, come first.
func blame(path model.Path) model.Pos {
	var proxy model.Pos
	for _, hop := range path {
		if hop.AppAttempts.Or(1) > 1 {
			return hop.AppAttempts.At
		}
		if hop.Retries() {
			proxy = attemptsPos(hop)
		} else if hop.Provenance.SecondChance {
			proxy = hop.Callee.Provenance.At
		}
	}
	return proxy
}

// noteRetrying points at each line that adds attempts on a path.
func noteRetrying(finding *diag.Diagnostic, path model.Path) {
	for _, hop := range path {
		if len(finding.Related) >= mostRetryingShown {
			return
		}
		if n := hop.AppAttempts.Or(1); n > 1 {
			finding.Notef(hop.AppAttempts.At, "%s: %d attempts in application code", hop, n)
		}
		if hop.Retries() {
			finding.Notef(attemptsPos(hop), "%s: %d attempts by the proxy", hop, hop.Attempts)
		} else if hop.Provenance.SecondChance {
			finding.Notef(hop.Callee.Provenance.At, "%s: one more by provenance", hop)
		}
	}
}

// arithmetic spells out a path's product, like "2 x 3 = 6", or "3 + 2 = 5" with provenance.
func arithmetic(path model.Path) string {
	if t := path.Tally(); t.SecondChances > 0 && t.App == 1 {
		return fmt.Sprintf("%s + %s = %s", t.Owner, t.SecondChances, path.Product())
	} else if t.SecondChances > 0 && t.App != model.Unbounded {
		return fmt.Sprintf("%s x (%s + %s) = %s", t.App, t.Owner, t.SecondChances, path.Product())
	}
	var factors []string
	for _, hop := range path {
		for _, n := range []int{hop.AppAttempts.Or(1), hop.Attempts} {
			if n > 1 {
				factors = append(factors, strconv.Itoa(n))
			}
		}
	}
	if len(factors) == 1 || len(factors) > mostRetryingShown || path.Product() == model.Unbounded {
		return path.Product().String()
	}
	return strings.Join(factors, " x ") + " = " + path.Product().String()
}
