// Package format lays policy files out in HCL's usual style.
package format

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"

	"github.com/hashicorp/hcl/v2/hclwrite"

	"github.com/retrymesh/retrymesh/internal/diag"
	"github.com/retrymesh/retrymesh/internal/load"
)

// File returns what a file should hold, or nil if it holds that already or has
// faults. It keeps the file's line ends and any byte order mark, and leaves JSON alone.
func File(file load.File) ([]byte, diag.List) {
	if file.IsJSON() {
		return nil, nil
	}
	// hclwrite would take broken syntax too, and make it harder to mend.
	if faults := load.CheckSyntax(file); len(faults) > 0 {
		return nil, faults
	}
	text := hclwrite.Format(file.Text)
	if bytes.Equal(text, file.Text) {
		return nil, nil
	}
	return file.Encode(text), nil
}

// Replace swaps a file's contents in one step, so that neither a crash nor a
// control plane that is watching sees half of them. Links and permissions stay.
func Replace(path string, text []byte) error {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	// Renaming needs no leave to write the file, but one that is read-only is meant to stay as it is.
	existing, err := os.OpenFile(target, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	info, err := existing.Stat()
	if err := cmp.Or(err, existing.Close()); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(target), ".xds-fmt-*") // a dotfile, which no reader takes for a policy
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.Write(text)
	if err := cmp.Or(err, draft.Chmod(info.Mode().Perm()), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), target)
}
