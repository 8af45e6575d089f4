// Package archive writes files and directories as a tar.zst stream that stock tar and zstd restore.
// It imports no other package of this module.
//
// Each entry is named by its real, absolute path without the leading slash, so sources never
// collide. Modes, owners, modification times, symbolic and hard links, pipes and devices are kept;
// extended attributes and ACLs are not.
package archive

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// Stats counts what an archive holds.
type Stats struct {
	Files   int64 // entries other than directories
	Dirs    int64
	Bytes   int64 // of content, before compression
	Damaged int64 // warnings with Damaged set
}

// Warning names an entry that is left out of the archive, or not stored faithfully.
type Warning struct {
	Path   string
	Reason string
	// Damaged means that data may be lacking: the entry was unreadable, or changed while it was
	// read. It is false for what has nothing to store: a socket, or a file that has just vanished.
	Damaged bool
}

// Options holds the optional callbacks of Write, which calls them on its own goroutine.
type Options struct {
	// Exclude leaves out a directory below a source, and gets no warning for it.
	Exclude func(dir string) bool
	// Progress gets the counts so far, very often.
	Progress func(Stats)
	Warn     func(Warning)
}

// Sources is a set of files and directories, none of which lies in another.
type Sources struct{ paths []string }

// Resolve checks that each path is a readable file or directory. It follows symbolic links, which
// Write never does: whoever names a link wants what is behind it.
func Resolve(paths []string) (Sources, error) {
	if len(paths) == 0 {
		return Sources{}, errors.New("nothing to archive")
	}
	named := make(map[string]bool, len(paths))
	for _, path := range paths {
		resolved, err := resolve(path)
		if err != nil {
			return Sources{}, fmt.Errorf("source %q: %w", path, cause(err))
		}
		named[resolved] = true
	}
	var sources Sources
	for path := range named {
		if !hasAncestor(path, named) {
			sources.paths = append(sources.paths, path)
		}
	}
	slices.Sort(sources.paths)
	return sources, nil
}

func resolve(path string) (string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	if !info.IsDir() && !info.Mode().IsRegular() {
		return "", errors.New("neither a file nor a directory")
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	_ = file.Close()

	if !filepath.IsAbs(path) && runtime.GOOS != "windows" {
		// Not filepath.Abs, which takes ".." off by spelling: wrong after a symbolic link.
		wd, err := os.Getwd()
		if err != nil {
			return "", err
		}
		path = wd + "/" + path
	}
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return "", err
	}
	return filepath.Abs(path)
}

func hasAncestor(path string, among map[string]bool) bool {
	for parent := filepath.Dir(path); parent != path; path, parent = parent, filepath.Dir(parent) {
		if among[parent] {
			return true
		}
	}
	return false
}

// Write streams the sources to w. Trouble with an entry below a source is a Warning; a source that
// cannot be read, a failed write and the end of ctx are errors, after which the output is useless.
func Write(ctx context.Context, w io.Writer, sources Sources, opts Options) (Stats, error) {
	compressor, err := newCompressor(w)
	if err != nil {
		return Stats{}, err
	}
	a := &archiver{opts: opts, tar: tar.NewWriter(compressor), buf: make([]byte, 256<<10), links: map[fileID]string{}}
	if file, ok := w.(*os.File); ok {
		if a.output, err = file.Stat(); err != nil {
			return Stats{}, err
		}
	}
	for _, path := range sources.paths {
		if err := a.add(ctx, entry{parent: anywhere{}, name: path, path: path}); err != nil {
			return a.stats, err
		}
	}
	if err := a.tar.Close(); err != nil {
		return a.stats, err
	}
	return a.stats, compressor.Close()
}

// entryName turns /srv/www into srv/www, and C:\www into C/www.
func entryName(path string) string {
	volume := filepath.VolumeName(path)
	name := strings.Trim(filepath.ToSlash(strings.TrimSuffix(volume, ":")+path[len(volume):]), "/")
	if name == "" {
		return "."
	}
	return name
}

// cause drops the operation and path from an error whose path the caller names itself.
func cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
