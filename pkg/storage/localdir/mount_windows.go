package localdir

import (
	"io/fs"
	"os"
)

// isMountPoint is always false, because Lstat does not report a junction or a
// mounted volume as a folder, so neither is ever entered.
func isMountPoint(*os.File, fs.FileInfo) (bool, error) { return false, nil }
