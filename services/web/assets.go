package web

import (
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"io/fs"
	"net/http"
)

//go:embed static/css static/js static/icon.svg static/third_party/idiomorph.js
var staticFiles embed.FS

// assets serves the static files under a version that changes with their content, so that browsers
// can keep them for good.
type assets struct{ version string }

func loadAssets() (assets, error) {
	sum := sha256.New()
	err := fs.WalkDir(staticFiles, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := staticFiles.ReadFile(path)
		sum.Write(data)
		return err
	})
	return assets{hex.EncodeToString(sum.Sum(nil)[:6])}, err
}

func (a assets) url(file string) string { return "/static/" + a.version + "/" + file }

func (a assets) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	file := "static/" + r.PathValue("file")
	if info, err := fs.Stat(staticFiles, file); err != nil || info.IsDir() {
		http.NotFound(w, r)
		return
	}
	// During an upgrade, another process may have served the page.
	if r.PathValue("version") == a.version {
		w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	http.ServeFileFS(w, r, staticFiles, file)
}
