package load

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/retrymesh/retrymesh/model"
)

var (
	retryAttributes = []string{"attempts", "per_try_timeout", "on", "max_body_bytes"}
	backoffSchema   = &schema{name: "backoff", attributes: []string{"base", "max"}}

	retrySchema = &schema{
		name:       "retry",
		attributes: append([]string{"owner"}, retryAttributes...),
		blocks:     []*schema{backoffSchema},
	}
	// sharedRetrySchema is retry where it speaks for many dependencies.
	sharedRetrySchema = &schema{
		name:       "retry",
		attributes: retryAttributes,
		blocks:     []*schema{backoffSchema},
		misplaced:  map[string]string{"owner": "It designates one hop, so it goes in a dependency or one of its routes."},
	}

	attempts = integer(1, 10)
)

func decodeRetry(b *body) model.Retry {
	if b == nil {
		return model.Retry{}
	}
	backoff := b.child("backoff")
	return model.Retry{
		Block:         &model.Setting[struct{}]{Layer: b.layer, At: b.at},
		Owner:         read(b, "owner", boolean),
		Attempts:      read(b, "attempts", attempts),
		PerTryTimeout: readOrOff(b, "per_try_timeout", duration),
		On:            decodeRetryOn(b),
		MaxBodyBytes:  read(b, "max_body_bytes", count),
		BackoffBase:   read(backoff, "base", duration),
		BackoffMax:    read(backoff, "max", duration),
	}
}

func decodeRetryOn(b *body) *model.Setting[model.RetryOn] {
	var on model.RetryOn
	list := readSome(b, "on", "To make no retries, write attempts = 1.", func(value cty.Value, _ model.Pos) (struct{}, error) {
		return struct{}{}, addCondition(&on, value)
	})
	if list == nil {
		return nil
	}
	slices.Sort(on.Statuses)
	on.Statuses = slices.Compact(on.Statuses)
	slices.SortFunc(on.GRPCCodes, func(a, b model.GRPCCode) int { return a.Number - b.Number })
	on.GRPCCodes = slices.Compact(on.GRPCCodes)
	return &model.Setting[model.RetryOn]{Value: on, Layer: list.Layer, At: list.At}
}

func addCondition(on *model.RetryOn, value cty.Value) error {
	// A list that has been through a variable holds "503", since its elements take one type.
	if _, err := number(value); err == nil {
		status, err := integer(400, 599)(value)
		if err != nil {
			return errors.New(`a status is from 400 to 599; gRPC codes go by name, like "unavailable"`)
		}
		on.Statuses = append(on.Statuses, status)
		return nil
	}
	condition, err := text(value)
	if err != nil {
		return err
	}
	switch condition {
	case "connect-failure":
		on.ConnectFailure = true
	case "reset":
		on.Reset = true
	case "5xx":
		on.Any5xx = true
	default:
		known := []string{"connect-failure", "reset", "5xx"}
		for _, code := range model.RetriableGRPCCodes {
			if code.Name == condition {
				on.GRPCCodes = append(on.GRPCCodes, code)
				return nil
			}
			known = append(known, code.Name)
		}
		if strings.Contains(condition, "timeout") {
			return fmt.Errorf(`unknown value %q; "reset" covers a try that times out, and 504 a callee that says it did`, condition)
		}
		return unknownChoice(condition, append(known, "or a status like 503"))
	}
	return nil
}
