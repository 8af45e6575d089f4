package webdav

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestNormalizeURL(t *testing.T) {
	for raw, want := range map[string]string{
		" HTTPS://NAS.example:443/Dav \n": "https://nas.example/Dav/",
		"http://nas:80":                   "http://nas/",
		"http://nas:/":                    "http://nas/",
		"http://nas:0443//a//b//":         "http://nas:443/a/b/",
		"http://[::1]:80/a":               "http://[::1]/a/",
		"http://[::1]:8080":               "http://[::1]:8080/",
		"http://nas/my backups/%41%23%25": "http://nas/my%20backups/A%23%25/",
		"http://nas/files/me@example.org": "http://nas/files/me@example.org/",
	} {
		for _, input := range []string{raw, want} {
			got, err := NormalizeURL(input)
			require.NoError(t, err)
			require.Equal(t, want, got)
		}
	}
}

func TestBadURLsAreRefusedWithoutEcho(t *testing.T) {
	for raw, want := range map[string]string{
		"":                        "http://",
		"nas/dav":                 "http://",
		"ftp://nas/":              "http://",
		"http:///dav":             "no host",
		"http://me:hunter2@nas/":  "password",
		"http://me:hunter2/@nas/": "not valid",
		"http://nas/?hunter2":     "query",
		"http://nas/#":            "fragment",
		"http://nas/a/../b":       `".."`,
		"http://nas/a/%2e%2e/b":   `".."`,
		"http://nas/a%2fb":        "slash",
		"http://nas/a%00":         "control",
		"http://nas:65536/":       "port",
	} {
		_, err := NormalizeURL(raw)
		require.ErrorContains(t, err, want, raw)
		require.NotContains(t, err.Error(), "hunter2")
	}
}
