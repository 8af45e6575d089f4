package webdav

import (
	"context"
	"io/fs"
	"net/http"
	"strings"
	"time"

	"github.com/studio-b12/gowebdav"

	"github.com/snapkeep/snapkeep/pkg/storage"
)

// Stat implements [storage.Backend].
func (b *Backend) Stat(ctx context.Context, path string) (storage.Info, error) {
	res, err := b.stat(ctx, path)
	return res.Info, err
}

func (b *Backend) stat(ctx context.Context, path string) (resource, error) {
	r, err := b.do(ctx, path, func(c *gowebdav.Client, name string) error {
		_, err := c.Stat(name)
		return err
	})
	if err != nil {
		return resource{}, err
	}
	// Apache redirects to a folder that is named without its slash.
	if r.redirected() && path != "" && !strings.HasSuffix(path, "/") && refersTo(r.header.Get("Location"), path) {
		return b.stat(ctx, path+"/")
	}
	resources, err := r.resources()
	if err != nil {
		return resource{}, err
	}
	res := resources[0]
	switch {
	case len(resources) > 1 || !refersTo(res.href, path):
		return resource{}, r.notWebDAV("it describes something else")
	case isMissing(res.status):
		return resource{}, r.notExist()
	case res.status != http.StatusOK:
		r.status = res.status
		return resource{}, r.failure()
	}
	return res, nil
}

// resources returns the first two entries of the reply to a PROPFIND, which is
// enough to tell one from many.
func (r reply) resources() ([]resource, error) {
	switch {
	case r.status == http.StatusMultiStatus:
		resources, err := parseMultistatus(r.body, 2)
		if err != nil {
			return nil, r.notWebDAV(err.Error())
		}
		return resources, nil
	case r.missing():
		return nil, r.notExist()
	case r.succeeded(), r.status == http.StatusNotImplemented, r.status == http.StatusMethodNotAllowed && r.path == "":
		return nil, r.notWebDAV("its status is " + statusText(r.status))
	}
	return nil, r.failure()
}

func (r reply) notExist() error {
	return &fs.PathError{Op: r.method, Path: r.path, Err: fs.ErrNotExist}
}

// ReadFile implements [storage.Backend], for a limit of up to 256 KiB.
func (b *Backend) ReadFile(ctx context.Context, path string, limit int) ([]byte, error) {
	r, err := b.do(ctx, path, func(c *gowebdav.Client, name string) error {
		body, err := c.ReadStream(name)
		if err != nil {
			return err
		}
		return body.Close()
	})
	switch {
	case err != nil:
		return nil, err
	case r.missing():
		return nil, r.notExist()
	case r.status != http.StatusOK:
		return nil, r.failure()
	case r.isPage() && path == storage.IdentityFile:
		return nil, r.notWebDAV("it is a web page")
	}
	if outdated, err := b.outwaitCache(ctx, r); err != nil {
		return nil, err
	} else if outdated {
		return b.ReadFile(ctx, path, limit)
	}
	return r.body[:min(limit, len(r.body))], nil
}

// lighttpdCache outlasts the second for which lighttpd answers a GET from a file
// that it has open, even if another has taken its place or its folder is gone.
const lighttpdCache = 2 * time.Second

// outwaitCache reports whether the reply to a GET may have been outdated, after
// waiting until the next one will not be. It relies on PROPFIND, for which
// lighttpd does look at the disk.
func (b *Backend) outwaitCache(ctx context.Context, r reply) (outdated bool, err error) {
	if !strings.HasPrefix(r.header.Get("Server"), "lighttpd") {
		return false, nil
	}
	res, err := b.stat(ctx, r.path)
	if err != nil {
		return false, err
	}
	if last, _ := b.etags.LoadOrStore(r.path, res.etag); last == res.etag {
		return false, nil
	}
	select {
	case <-time.After(lighttpdCache):
		b.etags.Store(r.path, res.etag)
		return true, nil
	case <-ctx.Done():
		return false, ctx.Err()
	}
}
