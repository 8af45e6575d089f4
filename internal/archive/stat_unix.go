//go:build unix

package archive

import (
	"io/fs"
	"os/user"
	"strconv"
	"syscall"
)

type fileID struct{ device, inode uint64 }

// hardLink identifies a file, and tells whether it has several names.
func hardLink(info fs.FileInfo) (fileID, bool) {
	stat := info.Sys().(*syscall.Stat_t)
	return fileID{uint64(stat.Dev), stat.Ino}, stat.Nlink > 1 //nolint:unconvert // Dev's type varies by platform
}

// owners remembers the names of users and groups. Left to itself, archive/tar searches again for
// every file whose owner has no name, as is usual in containers.
type owners struct{ users, groups map[uint32]string }

func (o *owners) of(info fs.FileInfo) fs.FileInfo {
	if o.users == nil {
		o.users, o.groups = map[uint32]string{}, map[uint32]string{}
	}
	stat := info.Sys().(*syscall.Stat_t)
	if _, known := o.users[stat.Uid]; !known {
		o.users[stat.Uid] = ""
		if found, err := user.LookupId(strconv.FormatUint(uint64(stat.Uid), 10)); err == nil {
			o.users[stat.Uid] = found.Username
		}
	}
	if _, known := o.groups[stat.Gid]; !known {
		o.groups[stat.Gid] = ""
		if found, err := user.LookupGroupId(strconv.FormatUint(uint64(stat.Gid), 10)); err == nil {
			o.groups[stat.Gid] = found.Name
		}
	}
	return owned{info, o.users[stat.Uid], o.groups[stat.Gid]}
}

// owned implements tar.FileInfoNames.
type owned struct {
	fs.FileInfo
	user, group string
}

func (o owned) Uname() (string, error) { return o.user, nil }
func (o owned) Gname() (string, error) { return o.group, nil }
