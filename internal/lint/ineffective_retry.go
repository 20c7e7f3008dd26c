package lint

import (
	"slices"

	"github.com/retrymesh/retrymesh/internal/diag"
	"github.com/retrymesh/retrymesh/model"
)

var ineffectiveRetry = Rule{Code: "ineffective-retry", Severity: diag.Warning, Waivable: true, check: checkIneffectiveRetry}

// Only a block written for one dependency is judged. One in defaults or callers is an offer to many hops, and most lose.
func checkIneffectiveRetry(plan *model.Plan, r *reporter) {
	for link := range plan.Links() {
		if block := link.Dependency.Call.Retry.Block; block != nil && reportIneffective(r, block.At, link.Hops) {
			continue
		}
		for _, hop := range link.Hops {
			if block := hop.Call.Retry.Block; block != nil && block.Layer == model.InDependencyRoute {
				reportIneffective(r, block.At, []*model.Hop{hop})
			}
		}
	}
}

// reportIneffective reports the block at at, unless it does something for one of its hops.
func reportIneffective(r *reporter, at model.Pos, hops []*model.Hop) (reported bool) {
	var hop *model.Hop // the one that came nearest to retrying
	for _, candidate := range hops {
		if candidate.Role != model.OneAttempt && (hop == nil || candidate.Role > hop.Role) {
			hop = candidate
		}
	}
	if hop == nil || slices.ContainsFunc(hops, excused) {
		return false
	}
	finding := r.onPath(at, model.Path{hop}, "this retry block has no effect on %s: %s", hop, hop.Reason()).
		Helpf("%s, or remove the block.", retryRemedies[hop.Role])
	switch hop.Role {
	case model.OwnerAbove, model.OwnerBelow:
		finding.Notef(ownershipPos(hop.Because), "%s makes %d attempts", hop.Because, hop.Because.Attempts)
		if hop.Because.Role == model.Designated {
			finding.Helpf("Only one hop on a path retries, and that one is designated. Remove this block, or use calls and during to show that no request passes both.")
		}
	case model.NothingSafe:
		finding.Notef(hop.Route.At, "nothing here says that it is safe")
	case model.AppRetries:
		finding.Notef(hop.AppAttempts.At, "%d attempts in application code", hop.AppAttempts.Value)
	}
	return true
}

// excused reports whether a hop retries, will once its proxy enforces, or is another rule's to report.
func excused(hop *model.Hop) bool {
	return hop.MostAttempts() > 1 || hop.Role == model.Observing || hop.Role == model.InCycle || hop.Call.Retry.Owner.Or(false)
}

// ownershipPos is the line that makes a hop an owner, or the hop itself if that line is shared.
func ownershipPos(hop *model.Hop) model.Pos {
	switch retry := hop.Call.Retry; {
	case hop.Role == model.Designated:
		return retry.Owner.At
	case retry.Block.Layer > model.InDefaults:
		return retry.Block.At
	}
	return hop.Pos()
}

const takeOwnership = "Only one hop on a path retries. Write owner = true to make it this one"

var retryRemedies = map[model.Role]string{
	model.OverTCP:       ownerRemedies[model.OverTCP],
	model.NothingSafe:   ownerRemedies[model.NothingSafe],
	model.Unproxied:     "Write app_attempts for retries that its own code makes",
	model.AppRetries:    "Take the retries out of the code and remove app_attempts",
	model.OwnerAbove:    takeOwnership,
	model.OwnerBelow:    takeOwnership,
	model.NotDesignated: "Write owner = true",
}
