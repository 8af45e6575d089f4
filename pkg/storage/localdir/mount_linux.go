package localdir

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// isMountPoint asks the kernel, since a bind mount has its parent's device number.
func isMountPoint(parent *os.File, entry fs.FileInfo) (bool, error) {
	fd := int(parent.Fd())
	var st unix.Statx_t
	err := unix.Statx(fd, entry.Name(), unix.AT_SYMLINK_NOFOLLOW|unix.AT_NO_AUTOMOUNT, 0, &st)
	if err == nil && st.Attributes_mask&unix.STATX_ATTR_MOUNT_ROOT != 0 {
		return st.Attributes&(unix.STATX_ATTR_MOUNT_ROOT|unix.STATX_ATTR_AUTOMOUNT) != 0, nil
	}
	return mountIDsDiffer(fd, entry.Name())
}

// mountIDsDiffer serves kernels before 5.8, and sandboxes without statx.
func mountIDsDiffer(parent int, name string) (bool, error) {
	fd, err := unix.Openat(parent, name, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return false, &fs.PathError{Op: "openat", Path: name, Err: err}
	}
	defer func() { _ = unix.Close(fd) }()
	outer, err := mountID(parent)
	if err != nil {
		return false, err
	}
	inner, err := mountID(fd)
	return inner != outer, err
}

func mountID(fd int) (string, error) {
	path := "/proc/self/fdinfo/" + strconv.Itoa(fd)
	// The cause is dropped: a missing /proc must not read as a missing snapshot.
	info, _ := os.ReadFile(path)
	for line := range bytes.Lines(info) {
		if id, ok := bytes.CutPrefix(line, []byte("mnt_id:")); ok {
			return string(id), nil
		}
	}
	return "", fmt.Errorf("cannot tell mounts apart: found no mount id in %s", path)
}
