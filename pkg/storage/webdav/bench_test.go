package webdav

import (
	"net/http"
	"testing"

	"github.com/snapkeep/snapkeep/internal/testenv"
	"github.com/snapkeep/snapkeep/pkg/storage/internal/bench"
)

// BenchmarkDelete compares confirmed deletion on nginx with bare DELETE requests.
func BenchmarkDelete(b *testing.B) {
	dav := testenv.StartDAV(b, "nginx")
	target := identified(b, Config{URL: dav.URL, Username: dav.Username, Password: dav.Password})
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 32}}
	defer client.CloseIdleConnections()

	bench.Deletions(b, "confirmed", dav.Dir, dav.Own, func(path string) error {
		_, err := target.Delete(b.Context(), []string{path})
		return err
	})
	bench.Deletions(b, "bare", dav.Dir, dav.Own, func(path string) error {
		req, err := http.NewRequestWithContext(b.Context(), http.MethodDelete, dav.URL+path, nil)
		if err != nil {
			return err
		}
		req.SetBasicAuth(dav.Username, dav.Password)
		resp, err := client.Do(req)
		if err != nil {
			return err
		}
		return resp.Body.Close()
	})
}
