package webdav

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"strings"

	"github.com/studio-b12/gowebdav"

	"github.com/snapkeep/snapkeep/pkg/storage"
)

// Remove implements [storage.Backend].
func (b *Backend) Remove(ctx context.Context, path string) (storage.Deletion, error) {
	if !strings.HasSuffix(path, "/") {
		// Most servers would delete a whole folder of this name.
		res, err := b.stat(ctx, path)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return storage.Deletion{}, b.checkVisible(ctx, parent(path))
		case err != nil:
			return storage.Deletion{}, err
		case res.Folder:
			return storage.Deletion{}, wrongType(path, "file")
		}
	}

	r, err := b.delete(ctx, path)
	d := storage.Deletion{Touched: r.sent}
	if err != nil {
		return d, err
	}
	if r.missing() {
		return d, b.checkNotHidden(ctx, path)
	}
	failure := r.removalFailure()
	if failure == nil {
		d.Found = true
		return d, nil
	}
	if failure.Kind != storage.KindHTTP {
		return d, failure
	}
	// The server may have failed only after the data was gone.
	if _, err := b.stat(ctx, path); !errors.Is(err, fs.ErrNotExist) {
		d.Found = err == nil
		return d, failure
	}
	d.Found, d.Unclean = true, true
	return d, b.checkNotHidden(ctx, path)
}

func (b *Backend) delete(ctx context.Context, path string) (reply, error) {
	return b.do(ctx, path, (*gowebdav.Client).RemoveAll)
}

// removalFailure returns nil if the reply to a DELETE claims success.
func (r reply) removalFailure() *storage.Error {
	if r.status != http.StatusMultiStatus && r.succeeded() {
		return nil
	}
	e := r.failure()
	if r.status == http.StatusMultiStatus {
		e.Hint = "Part of the snapshot is left. Check the permissions and locks of its files on the server."
		if members, err := parseMultistatus(r.body, 1); err == nil {
			e.Summary += fmt.Sprintf(", with %s for %s", statusText(members[0].status), members[0].href)
		}
	}
	return e
}

// checkNotHidden rules out the known cases in which a server answers 404 for
// something that is there.
func (b *Backend) checkNotHidden(ctx context.Context, path string) error {
	if name, folder := strings.CutSuffix(path, "/"); folder {
		res, err := b.stat(ctx, name)
		switch {
		case err == nil && !res.Folder:
			return wrongType(name, "folder")
		case err == nil:
			return &storage.Error{
				Kind:    storage.KindHTTP,
				Summary: path + " is still there, though the server did not find it to delete",
				Hint:    "Check that the server can read and remove everything in it.",
			}
		case !errors.Is(err, fs.ErrNotExist):
			return err
		}
	}
	return b.checkVisible(ctx, parent(path))
}

// checkVisible makes sure that the server can see into a folder or, if that is
// gone, into the nearest one above it. For the base, the identity check does so.
func (b *Backend) checkVisible(ctx context.Context, folder string) error {
	for ; folder != ""; folder = parent(folder) {
		err := b.listings.Do(ctx, folder, func(ctx context.Context) error { return b.lookInto(ctx, folder) })
		if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func (b *Backend) lookInto(ctx context.Context, folder string) error {
	r, err := b.do(ctx, folder, func(c *gowebdav.Client, name string) error {
		_, err := c.ReadDir(name)
		return err
	})
	if err != nil {
		return err
	}
	if resources, err := r.resources(); err != nil || len(resources) > 1 {
		return err
	}
	// rclone shows a folder that it may not read as empty. Only a change in
	// the folder tells the two apart.
	probe := folder + "snapkeep-probe-" + rand.Text() + "/"
	if r, err = b.mkcol(ctx, probe); err != nil {
		return err
	}
	if !r.succeeded() {
		e := r.failure()
		e.Summary = fmt.Sprintf("%s looks empty, but the server may be unable to read it: it answered %s to a test", folder, statusText(r.status))
		e.Hint = "Let the server's process read and write that folder, then retry."
		return e
	}
	_, err = b.delete(ctx, probe)
	return err
}

// parent returns the folder that holds path, which is empty for the base.
func parent(path string) string {
	return path[:strings.LastIndex(strings.TrimSuffix(path, "/"), "/")+1]
}

func wrongType(path, want string) error {
	return &storage.Error{
		Kind:    storage.KindConfig,
		Summary: path + " is not a " + want,
		Hint:    "Something else has taken its place on the server. Move that away, then retry.",
	}
}
