package localdir

import (
	"context"
	"errors"
	"io/fs"
	"strings"
	"sync/atomic"

	"github.com/snapkeep/snapkeep/pkg/storage"
)

// Remove implements [storage.Backend].
func (b *Backend) Remove(ctx context.Context, path string) (storage.Deletion, error) {
	parents, name := split(path)
	// Set before the last look at ctx that precedes a removal, so that a caller
	// who leaves early and reads false knows that none will follow.
	var touched atomic.Bool
	err := b.run(ctx, func() error {
		d, err := b.open(parents, (*dir).enter)
		if err != nil {
			return err
		}
		defer d.close()
		info, err := d.stat(name)
		switch folder := strings.HasSuffix(path, "/"); {
		case err != nil:
			return err
		case folder && !info.IsDir():
			return d.refuse(name, "is not a folder")
		case !folder && info.IsDir():
			return d.refuse(name, "is not a file")
		}
		touched.Store(true)
		if err := ctx.Err(); err != nil {
			return err
		}
		if info.IsDir() {
			return d.removeFolder(ctx, info)
		}
		return d.fail(name, d.root.Remove(name))
	})
	if err = ignoreMissing(err); err == nil {
		// Even if nothing was there: an earlier attempt may have died unsynced.
		err = b.syncFolder(ctx, parents)
	}
	found := touched.Load()
	return storage.Deletion{Found: found, Touched: found}, err
}

// syncFolder syncs a folder or, if it is gone, the nearest one above it.
func (b *Backend) syncFolder(ctx context.Context, folders []string) error {
	err := b.syncs.Do(ctx, strings.Join(folders, "/"), func(ctx context.Context) error {
		return b.run(ctx, func() error {
			d, err := b.open(folders, (*dir).enter)
			if err != nil {
				return err
			}
			defer d.close()
			return d.sync()
		})
	})
	if errors.Is(err, fs.ErrNotExist) && len(folders) > 0 {
		return b.syncFolder(ctx, folders[:len(folders)-1])
	}
	return ignoreMissing(err)
}

// removeFolder removes a subfolder that stat described, and all in it.
func (d *dir) removeFolder(ctx context.Context, info fs.FileInfo) error {
	const ownerAll = 0o700
	name := info.Name()
	if info.Mode()&ownerAll != ownerAll {
		// Only the owner can do this. For anyone else the removal tells
		// whether it was needed.
		_ = d.root.Chmod(name, info.Mode()|ownerAll)
	}
	sub, err := d.enterSeen(info)
	if err != nil {
		return err
	}
	err = sub.empty(ctx)
	sub.close()
	if err != nil {
		return err
	}
	return d.fail(name, d.root.Remove(name))
}

func (d *dir) empty(ctx context.Context) error {
	f, err := d.handle()
	if err != nil {
		return err
	}
	// All names at once: some file systems skip entries of a shrinking folder.
	names, err := f.Readdirnames(-1)
	if err != nil {
		return err
	}
	for _, name := range names {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := ignoreMissing(d.removeEntry(ctx, name)); err != nil {
			return err
		}
	}
	return nil
}

// removeEntry removes anything, and a link as a link. Most entries are files,
// so it looks at one only if it cannot simply be removed.
func (d *dir) removeEntry(ctx context.Context, name string) error {
	removeErr := d.root.Remove(name)
	if removeErr == nil {
		return nil
	}
	if info, err := d.root.Lstat(name); err != nil || !info.IsDir() {
		return d.fail(name, removeErr)
	}
	info, err := d.stat(name)
	if err != nil {
		return err
	}
	return d.removeFolder(ctx, info)
}
