//go:build unix && !linux

package localdir

import (
	"io/fs"
	"os"
	"syscall"
)

func isMountPoint(parent *os.File, entry fs.FileInfo) (bool, error) {
	info, err := parent.Stat()
	if err != nil {
		return false, err
	}
	return info.Sys().(*syscall.Stat_t).Dev != entry.Sys().(*syscall.Stat_t).Dev, nil
}
