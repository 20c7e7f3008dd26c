package control

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/retrymesh/retrymesh/internal/compile"
	"github.com/retrymesh/retrymesh/internal/diag"
	"github.com/retrymesh/retrymesh/internal/load"
)

// lastGood is the folder that keeps a copy of the last policy that was taken, or empty for none.
// The copy is one file, so that it is replaced whole, and its name is no policy's.
type lastGood string

type savedPolicy struct {
	Policies []load.File
	VarFiles []load.File
	Vars     map[string]string
}

func (dir lastGood) path() string { return filepath.Join(string(dir), "last-good.json") }

func (dir lastGood) prepare() error {
	if dir == "" {
		return nil
	}
	return flagError("--last-good", os.MkdirAll(string(dir), 0o700))
}

func (dir lastGood) save(in *load.Input) error {
	if dir == "" {
		return nil
	}
	draft, err := os.CreateTemp(string(dir), ".last-good-")
	if err != nil {
		return flagError("--last-good", err)
	}
	err = errors.Join(json.NewEncoder(draft).Encode(savedPolicy{in.Policies, in.VarFiles, in.Vars}), draft.Sync(), draft.Close())
	if err == nil {
		err = os.Rename(draft.Name(), dir.path())
	}
	if err != nil {
		_ = os.Remove(draft.Name())
	}
	return flagError("--last-good", err)
}

// compile judges the copy afresh, since another release may have saved it.
// It returns nil, nil if there is no folder, or if the copy is the same as known, which may be nil.
func (dir lastGood) compile(known *load.Input) (*compile.Result, error) {
	if dir == "" {
		return nil, nil
	}
	text, err := os.ReadFile(dir.path())
	if err != nil {
		return nil, err
	}
	var saved savedPolicy
	if err := json.Unmarshal(text, &saved); err != nil {
		return nil, fmt.Errorf("%s: %w", dir.path(), err)
	}
	if len(saved.Policies) == 0 {
		return nil, fmt.Errorf("%s holds no policy", dir.path())
	}
	in := &load.Input{Policies: saved.Policies, VarFiles: saved.VarFiles, Vars: saved.Vars}
	if known != nil && Version(known) == Version(in) {
		return nil, nil
	}
	result := compile.Input(in)
	if result.Plan == nil {
		return nil, fmt.Errorf("%s: %s", dir.path(), result.Findings.Unwaived(diag.Error)[0])
	}
	return result, nil
}

func flagError(flag string, err error) error {
	if err != nil {
		return fmt.Errorf("%s: %w", flag, err)
	}
	return nil
}
