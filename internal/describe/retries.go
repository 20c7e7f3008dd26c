package describe

import (
	"fmt"

	"github.com/retrymesh/retrymesh/model"
)

// Retries says in a word or two whether the proxy retries on a hop.
func Retries(hop *model.Hop) string {
	if hop.Retries() {
		return fmt.Sprintf("%d attempts", hop.Attempts)
	}
	if hop.Provenance.SecondChance {
		return "one retry"
	}
	return "no retries"
}

// Reason is [model.Hop.Reason], with what only the whole plan knows.
func Reason(plan *model.Plan, hop *model.Hop) string {
	switch {
	case hop.Provenance.SecondChance:
		return hop.Callee.Name + " has provenance, so its own errors are retried once; " + hop.Reason()
	case hop.Role != model.Chosen:
		return hop.Reason()
	case plan.Mesh.RetryOwner.Value == model.Outermost:
		return "it is the outermost hop that asks"
	}
	return "it is the hop nearest the failure that asks"
}

// ReasonPos is the line that decides whether a hop retries, or nowhere if no line does.
func ReasonPos(plan *model.Plan, hop *model.Hop) model.Pos {
	if hop.Provenance.SecondChance {
		return hop.Callee.Provenance.At
	}
	retry := hop.Call.Retry
	switch hop.Role {
	case model.OneAttempt:
		return retry.Attempts.At
	case model.OverTCP:
		return hop.Callee.At
	case model.NothingSafe:
		return hop.Route.At
	case model.Unproxied, model.Observing:
		return hop.Caller.At
	case model.AppRetries:
		return hop.AppAttempts.At
	case model.OwnerAbove, model.OwnerBelow:
		if because := hop.Because; because.Call.Retry.Block.Layer == model.InDefaults {
			return because.Pos()
		}
		return ReasonPos(plan, hop.Because)
	case model.NotDesignated:
		return plan.Mesh.RetryOwner.At
	case model.Chosen:
		return retry.Block.At
	case model.Designated:
		return retry.Owner.At
	}
	return model.Pos{}
}
