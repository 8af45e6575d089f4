//go:build unix

package e2e

import (
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"net"
	"net/http"
	"net/http/cookiejar"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snapkeep/snapkeep/internal/testenv"
	"github.com/snapkeep/snapkeep/pkg/client"
)

const linkPattern = `\S+/welcome\?token=\w+`

// visitor calls the API as the pages do. Each call is a new connection.
type visitor struct {
	t      *testing.T
	url    string
	client *http.Client
	header http.Header
}

func newVisitor(t *testing.T, url string, trusted ...*x509.Certificate) visitor {
	jar, err := cookiejar.New(nil)
	require.NoError(t, err)
	roots := x509.NewCertPool()
	for _, certificate := range trusted {
		roots.AddCert(certificate)
	}
	transport := &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{RootCAs: roots}}
	return visitor{t, url, &http.Client{Jar: jar, Transport: transport}, http.Header{"X-Requested-With": {"snapkeep"}}}
}

func (v visitor) call(method, path string, body map[string]string, status int) *http.Response {
	v.t.Helper()
	var data bytes.Buffer
	if body != nil {
		require.NoError(v.t, json.NewEncoder(&data).Encode(body))
	}
	request, err := http.NewRequestWithContext(v.t.Context(), method, v.url+path, &data)
	require.NoError(v.t, err)
	request.Header = v.header.Clone()
	reply, err := v.client.Do(request)
	require.NoError(v.t, err)
	require.NoError(v.t, reply.Body.Close())
	require.Equal(v.t, status, reply.StatusCode, "%s %s", method, path)
	return reply
}

func (v visitor) signIn(name, password string, status int) *http.Response {
	v.t.Helper()
	return v.call("POST", "/api/session", map[string]string{"name": name, "password": password}, status)
}

func (v visitor) useLink(link, password string) *http.Response {
	v.t.Helper()
	_, token, _ := strings.Cut(strings.TrimSpace(link), "token=")
	return v.call("POST", "/api/session/link", map[string]string{"token": token, "password": password}, http.StatusOK)
}

func TestTheFirstLinkIsPrintedUntilItIsUsedAndNeverLogged(t *testing.T) {
	t.Parallel()
	term, log := newTerminal(t), new(strings.Builder)
	cmd := term.command(testenv.Binary(t), "serve", "--log-level", "debug")
	cmd.Stderr = log
	hub := term.start(cmd)
	link := hub.await(linkPattern)
	assert.Contains(t, link, hub.listening())
	reply, err := http.Get(link)
	require.NoError(t, err)
	require.NoError(t, reply.Body.Close())
	hub.stopsOn(syscall.SIGTERM)
	assert.Contains(t, log.String(), "path=/welcome")
	assert.NotContains(t, log.String(), link[strings.LastIndex(link, "=")+1:])

	hub = term.snapkeep("serve")
	admin := newVisitor(t, hub.listening())
	admin.useLink(hub.await(linkPattern), "chosen by hand")
	hub.stopsOn(syscall.SIGTERM)

	hub = term.with("SNAPKEEP_ADMIN_PASSWORD=comes too late").snapkeep("serve")
	admin.url = hub.listening()
	admin.call("GET", "/api/users", nil, http.StatusOK)
	admin.signIn("admin", "comes too late", http.StatusUnauthorized)
	admin.signIn("admin", "chosen by hand", http.StatusOK)
	assert.NotRegexp(t, `token=|too late|by hand`, hub.stopsOn(syscall.SIGTERM))
}

func TestPeopleAreManagedFromTheCommandLine(t *testing.T) {
	t.Parallel()
	file := cliWrite(t, t.TempDir()+"/password", "the first password\r\n")
	hub := testenv.StartHub(t, testenv.HubOptions{Env: []string{"SNAPKEEP_ADMIN_PASSWORD_FILE=" + file}})
	u, v := cliAdmin(t, hub), newVisitor(t, hub.URL)
	v.signIn("admin", "the first password", http.StatusOK)
	assert.NotRegexp(t, linkPattern, hub.Output())

	link, _ := u.start("users", "reset-password", "Admin").exits(0)
	assert.Regexp(t, "^"+linkPattern+"\n$", link)
	v.call("GET", "/api/whoami", nil, http.StatusUnauthorized)
	v.useLink(link, "the second password")
	assert.Contains(t, u.says(1, "users", "remove", "admin"), "last admin")

	assert.Nil(t, cliJSON[client.UserWithLink](u, 0, "users", "add", "zoe+ops@example.org", "--role", "viewer", "--password-file", file).Link)
	u.piping("from a pipe\n").says(0, "users", "reset-password", "zoe+ops@example.org", "--password-stdin")
	v.signIn("zoe+ops@example.org", "from a pipe", http.StatusOK)
	u.says(0, "users", "edit", "zoe+ops@example.org", "--role", "admin")
	u.says(0, "users", "remove", "admin")
	u.says(4, "users", "remove", "admin")
	u.says(2, "users", "remove", "..")
	assert.Regexp(t, `zoe\+ops@example.org +admin +set `, u.says(0, "users", "list"))
	assert.JSONEq(t, u.says(0, "users", "list", "--json"), u.says(0, "--json", "users", "list"))
}

func TestServeBehindAProxy(t *testing.T) {
	t.Parallel()
	hub := newTerminal(t).snapkeep("serve", "--public-url", "https://Hub.test/", "--trusted-proxies", "127.0.0.1")
	v := newVisitor(t, hub.listening())
	v.header.Set("Origin", "https://hub.test")
	v.header.Set("X-Forwarded-For", "192.0.2.1")
	assert.True(t, v.useLink(hub.await(`https://hub\.test/welcome\S+`), "chosen by hand").Cookies()[0].Secure)
	hub.await(`client=192\.0\.2\.1`)
}

// selfSigned returns a new certificate for 127.0.0.1, and the PEM of it and its key.
func selfSigned(t *testing.T) (_ *x509.Certificate, certPEM, keyPEM string) {
	public, private, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	template := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(time.Hour)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	require.NoError(t, err)
	certificate, err := x509.ParseCertificate(der)
	require.NoError(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	require.NoError(t, err)
	encode := func(kind string, der []byte) string {
		return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
	}
	return certificate, encode("CERTIFICATE", der), encode("PRIVATE KEY", key)
}

func TestServeWithItsOwnCertificate(t *testing.T) {
	t.Parallel()
	first, certPEM, keyPEM := selfSigned(t)
	certFile, keyFile := cliWrite(t, t.TempDir()+"/cert", certPEM), cliWrite(t, t.TempDir()+"/key", keyPEM)
	term := newTerminal(t)
	hub := term.snapkeep("serve", "--tls-cert", certFile, "--tls-key", keyFile)
	url := hub.await(`listening on (https://\S+) `)
	v := newVisitor(t, url, first)
	assert.True(t, v.useLink(hub.await(linkPattern), "chosen by hand").Cookies()[0].Secure)
	assert.Contains(t, term.snapkeep("users", "add", "zoe", "--role", "viewer").exits(0), url+"/welcome?token=")

	renewed, certPEM, keyPEM := selfSigned(t)
	cliWrite(t, certFile, certPEM)
	v.call("GET", "/api/whoami", nil, http.StatusOK)
	cliWrite(t, keyFile, keyPEM)
	newVisitor(t, url, renewed).signIn("admin", "chosen by hand", http.StatusOK)
	hub.stopsOn(syscall.SIGTERM)
}
