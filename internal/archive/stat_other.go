//go:build !unix

package archive

import "io/fs"

// Here hard links are stored as separate files, and entries have no owner.
type (
	fileID struct{}
	owners struct{}
)

func hardLink(fs.FileInfo) (fileID, bool) { return fileID{}, false }

func (owners) of(info fs.FileInfo) fs.FileInfo { return info }
