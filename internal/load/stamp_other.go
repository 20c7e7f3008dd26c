//go:build !linux && !darwin

package load

import "io/fs"

func stampOf(fs.FileInfo) (stamp, bool) { return stamp{}, false }
