package status

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// level is how much something matters. It is also a class on the page.
type level int

const (
	fine level = iota
	notable
	bad
)

func (l level) String() string { return [...]string{"fine", "notable", "bad"}[l] }

// Notice is something out of the ordinary, worded once for the page and the terminal.
type Notice struct {
	Level         level
	Title, Detail string
}

// Answer says in a sentence whether the policy has landed.
func (r *Report) Answer() string {
	if r.Landed {
		return "Landed: " + r.Summary + "."
	}
	return "Not landed: " + r.Summary + "."
}

// Notices are what an operator should know besides the proxies' states.
func (r *Report) Notices() (notices []Notice) {
	add := func(l level, detail, format string, args ...any) {
		notices = append(notices, Notice{l, fmt.Sprintf(format, args...), detail})
	}
	if p := r.Policy; p.Error != "" {
		add(bad, p.Error, "The policy files were refused %s ago.", between(p.FailedAt, r.At))
	}
	if r.Policy.LastGood {
		add(bad, "", "The server started on broken files, and serves its --last-good copy.")
	}
	if r.Refused != "" {
		add(notable, r.Refused, "A proxy is being turned away.")
	}
	if r.SuspendError != "" {
		add(bad, r.SuspendError, "The suspend file has a fault.")
	}
	if slices.Contains(r.Suspended, "*") {
		add(notable, "", "All retries are suspended.")
	} else if len(r.Suspended) > 0 {
		add(notable, "", "Retries are suspended to %s.", strings.Join(r.Suspended, ", "))
	}

	var handovers, failing, empty []string
	for _, h := range r.Handovers {
		handovers = append(handovers, fmt.Sprintf("%s waits for %s, at most %s more", h.Hop, h.WaitingFor, between(r.At, h.Until.Add(time.Second-1))))
	}
	for _, d := range r.Discovery {
		switch {
		case !d.Loaded:
			failing = append(failing, fmt.Sprintf("%s has not loaded, so its callers' proxies wait: %s", d.Service, cmp.Or(d.Error, "no answer yet from "+d.Source)))
		case d.Error != "":
			failing = append(failing, fmt.Sprintf("%s keeps its last endpoints (%d): %s", d.Service, d.Endpoints, d.Error))
		case d.Endpoints == 0:
			empty = append(empty, d.Service+", from "+d.Source)
		}
	}
	if len(failing) > 0 {
		add(bad, strings.Join(failing, "\n"), "Discovery is failing.")
	}
	if len(empty) > 0 {
		add(notable, strings.Join(empty, "\n"), "Discovery finds no endpoints.")
	}
	if len(handovers) > 0 {
		add(notable, strings.Join(handovers, "\n"), "Retries are being handed over.")
	}
	return notices
}

// Note is why a proxy is not in sync, or else what it lacks.
func (p Proxy) Note() string {
	if p.Reason == "" && p.NativeOnly {
		return "too old for the scripts, so it has Envoy's own settings only"
	}
	return p.Reason
}
