package control

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/retrymesh/retrymesh/internal/diag"
	"github.com/retrymesh/retrymesh/internal/handover"
	"github.com/retrymesh/retrymesh/internal/load"
	"github.com/retrymesh/retrymesh/model"
)

// State is where the control plane stands. Its slices are shared, and read-only.
type State struct {
	Plan     *model.Plan // as the policy has it, before suspension and handover; nil until one has loaded
	Version  string      // a hash of the policy's text and variables, the same on every replica
	LoadedAt time.Time
	Ready    bool // the policy has loaded, and discovery has too or has had its time

	Reloads       uint64   // changed policies that were taken, the first included
	FailedReloads uint64   // and that were refused
	Failure       *Failure // why the files on disk are not being served; nil if they are
	OnLastGood    bool     // Plan is from the --last-good copy

	Suspended    []string // services to which no proxy retries, sorted; "*" is all
	SuspendError string   // what is wrong with the suspend file, if anything
	Handovers    []handover.Pending
}

// Failure is a load that was refused.
type Failure struct {
	At       time.Time
	Message  string    // a line for each error
	Findings diag.List // the errors; empty if a path could not be read at all
}

// State returns where the loop stands. It may be called at any time, and does not block.
func (l *Loop) State() State {
	if state := l.shown.Load(); state != nil {
		return *state
	}
	return State{}
}

func newFailure(err error) *Failure {
	if err == nil {
		return nil
	}
	f := &Failure{At: time.Now(), Message: err.Error()}
	if invalid, ok := errors.AsType[*Invalid](err); ok {
		f.Findings = invalid.Findings.Unwaived(diag.Error)
		var lines []string
		for _, finding := range f.Findings {
			lines = append(lines, finding.String())
		}
		f.Message = strings.Join(lines, "\n")
	}
	return f
}

func (f *Failure) log(log *slog.Logger) {
	if len(f.Findings) == 0 {
		log.Error("cannot read the policy; the last good one stays", "error", f.Message)
	}
	for _, finding := range f.Findings {
		log.Error("the policy is invalid; the last good one stays", "at", finding.At.String(), "code", finding.Code, "error", finding.Summary)
	}
}

func logWarnings(log *slog.Logger, findings diag.List) {
	for _, finding := range findings.Unwaived(diag.Warning) {
		log.Warn(finding.Summary, "at", finding.At.String(), "code", finding.Code)
	}
}

// Version leaves out the files' names, since replicas may keep them in different places.
func Version(in *load.Input) string {
	digests := func(files []load.File) (all []string) {
		for _, file := range files {
			all = append(all, fmt.Sprintf("%x", sha256.Sum256(file.Text)))
		}
		return all
	}
	policies := digests(in.Policies)
	slices.Sort(policies)
	hash := sha256.Sum256(fmt.Appendf(nil, "%s %s %q", policies, digests(in.VarFiles), in.Vars)) // fmt sorts a map's keys
	return hex.EncodeToString(hash[:8])
}
