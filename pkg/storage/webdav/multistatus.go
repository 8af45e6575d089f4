package webdav

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/snapkeep/snapkeep/pkg/storage"
)

// resource is one entry of a 207 reply.
type resource struct {
	storage.Info
	href   string
	status int // 200 unless the entry as a whole has another
	etag   string
}

type responseXML struct {
	Href      string `xml:"DAV: href"`
	Status    string `xml:"DAV: status"`
	Propstats []struct {
		Status     string    `xml:"DAV: status"`
		Collection *struct{} `xml:"DAV: prop>resourcetype>collection"`
		Length     string    `xml:"DAV: prop>getcontentlength"`
		ETag       string    `xml:"DAV: prop>getetag"`
	} `xml:"DAV: propstat"`
}

// parseMultistatus returns the first limit entries of a 207 body, and at least
// one. A body that is cut off or malformed before that many is an error.
func parseMultistatus(body []byte, limit int) ([]resource, error) {
	var resources []resource
	decoder := xml.NewDecoder(bytes.NewReader(body))
	inside := false
	for len(resources) < limit {
		token, err := decoder.Token()
		if err != nil {
			return nil, fmt.Errorf("bad XML: %w", err)
		}
		if _, ok := token.(xml.EndElement); ok {
			break
		}
		start, ok := token.(xml.StartElement)
		switch {
		case !ok:
		case !inside:
			if inside = start.Name == (xml.Name{Space: "DAV:", Local: "multistatus"}); !inside {
				return nil, errors.New("it is not a multistatus document")
			}
		case start.Name == xml.Name{Space: "DAV:", Local: "response"}:
			r, err := parseResponse(decoder, &start)
			if err != nil {
				return nil, err
			}
			resources = append(resources, r)
		default:
			if err := decoder.Skip(); err != nil {
				return nil, fmt.Errorf("bad XML: %w", err)
			}
		}
	}
	if len(resources) == 0 {
		return nil, errors.New("it has no entries")
	}
	return resources, nil
}

func parseResponse(decoder *xml.Decoder, start *xml.StartElement) (resource, error) {
	var x responseXML
	if err := decoder.DecodeElement(&x, start); err != nil {
		return resource{}, fmt.Errorf("bad XML: %w", err)
	}
	r := resource{Info: storage.Info{Size: -1}, href: strings.TrimSpace(x.Href), status: http.StatusOK}
	if x.Status != "" {
		r.status = statusCode(x.Status)
	}
	if r.href == "" || r.status == 0 || x.Status == "" && len(x.Propstats) == 0 {
		return resource{}, errors.New("an entry lacks its address or status")
	}
	for _, p := range x.Propstats {
		if statusCode(p.Status) != http.StatusOK {
			continue // the property is missing, not the resource
		}
		r.Folder = r.Folder || p.Collection != nil
		if p.ETag != "" {
			r.etag = strings.TrimSpace(p.ETag)
		}
		if length := strings.TrimSpace(p.Length); length != "" {
			size, err := strconv.ParseInt(length, 10, 64)
			if err != nil || size < 0 {
				return resource{}, errors.New("an entry has a bad size")
			}
			r.Size = size
		}
	}
	return r, nil
}

// statusCode returns the code in "HTTP/1.1 200 OK", or 0.
func statusCode(line string) int {
	if fields := strings.Fields(line); len(fields) > 1 {
		if code, err := strconv.Atoi(fields[1]); err == nil && code >= 100 && code <= 599 {
			return code
		}
	}
	return 0
}

// refersTo reports whether an href or a Location is the address of path. Only
// its end is compared, since a proxy may serve the base under another prefix.
func refersTo(href, path string) bool {
	if path == "" {
		return true
	}
	want := "/" + strings.TrimSuffix(path, "/")
	href = strings.TrimSuffix(href, "/")
	decoded, _ := url.PathUnescape(href)
	// Some servers do not escape, and some use relative references.
	return strings.HasSuffix("/"+decoded, want) || strings.HasSuffix("/"+href, want)
}
