package demo

import (
	"crypto/rand"
	"net"
	"net/http"
	"os"
	"path"
	"sync"
	"time"

	"golang.org/x/net/webdav"
)

const davUser = "demo"

// davServer serves a folder on loopback, and refuses to delete the folders that it is told to lock.
type davServer struct {
	url, password string
	server        *http.Server
	locked        sync.Map
}

func startDAV(dir string) (*davServer, error) {
	if err := os.Mkdir(dir, 0o700); err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	d := &davServer{url: "http://" + listener.Addr().String() + "/", password: rand.Text()}
	files := &webdav.Handler{FileSystem: webdav.Dir(dir), LockSystem: webdav.NewMemLS()}
	d.server = &http.Server{ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		user, password, _ := r.BasicAuth()
		_, locked := d.locked.Load(path.Base(r.URL.Path))
		switch {
		case user != davUser || password != d.password:
			w.Header().Set("WWW-Authenticate", `Basic realm="demo"`)
			w.WriteHeader(http.StatusUnauthorized)
		case locked && r.Method == http.MethodDelete:
			w.WriteHeader(http.StatusLocked)
		default:
			files.ServeHTTP(w, r)
		}
	})}
	go func() { _ = d.server.Serve(listener) }()
	return d, nil
}

func (d *davServer) lock(folder string) { d.locked.Store(folder, true) }

func (d *davServer) close() { _ = d.server.Close() }
