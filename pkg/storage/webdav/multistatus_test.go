package webdav

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/snapkeep/snapkeep/pkg/storage"
)

func multistatus(entries string) string {
	return `<?xml version="1.0" encoding="utf-8"?><multistatus xmlns="DAV:">` + entries + `</multistatus>`
}

const (
	fileEntry = `<response><href>/a%20b</href>
		<propstat><prop><getcontentlength>12</getcontentlength><resourcetype/></prop><status>HTTP/1.1 200 OK</status></propstat>
		</response>`
	folderEntry = `<response><href>/c/</href>
		<propstat><prop><getcontentlength/></prop><status>HTTP/1.1 404 Not Found</status></propstat>
		<propstat><prop><resourcetype><collection/></resourcetype></prop><status>HTTP/1.1 200 OK</status></propstat>
		</response>`
)

func TestMultistatusIsParsed(t *testing.T) {
	got, err := parseMultistatus([]byte(multistatus(fileEntry+"<note>x</note>"+folderEntry)), 10)
	require.NoError(t, err)
	require.Equal(t, []resource{
		{Info: storage.Info{Size: 12}, href: "/a%20b", status: 200},
		{Info: storage.Info{Size: -1, Folder: true}, href: "/c/", status: 200},
	}, got)
}

func TestDoubtfulMultistatusIsAnError(t *testing.T) {
	good := multistatus(fileEntry)
	bad := []string{
		loginPage,
		strings.Replace(good, "DAV:", "other", 1),
		strings.Replace(good, "utf-8", "utf-16", 1),
		strings.Replace(good, ">12<", ">-1<", 1),
		strings.Replace(good, ">12<", ">many<", 1),
		strings.Replace(good, "/a%20b", "", 1),
		multistatus("<response><href>/a</href></response>"),
	}
	for i := range good {
		bad = append(bad, good[:i])
	}
	for _, body := range bad {
		_, err := parseMultistatus([]byte(body), 2)
		require.Error(t, err, body)
	}
}

func FuzzMultistatus(f *testing.F) {
	f.Add([]byte(multistatus(fileEntry)))
	f.Add([]byte(multistatus(folderEntry + fileEntry + fileEntry)))
	f.Add([]byte(loginPage))
	f.Fuzz(func(t *testing.T, body []byte) {
		resources, err := parseMultistatus(body, 2)
		require.Equal(t, err == nil, len(resources) > 0)
		require.LessOrEqual(t, len(resources), 2)
		for _, r := range resources {
			require.NotEmpty(t, r.href)
			require.GreaterOrEqual(t, r.status, 100)
			require.GreaterOrEqual(t, r.Size, int64(-1))
		}
	})
}
