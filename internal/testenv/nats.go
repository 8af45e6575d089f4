package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// NATS is a JetStream server of one test's own, in the version that go.mod names.
type NATS struct {
	URL string

	daemon *daemon
	port   string
	store  string
}

// StartNATS starts a server that the test may take down.
func StartNATS(t testing.TB) *NATS {
	t.Helper()
	n := &NATS{port: strconv.Itoa(FreePort(t)), store: filepath.Join(Dir(t), "store")}
	n.URL = "nats://127.0.0.1:" + n.port
	n.daemon = newDaemon(t, "nats-server")
	n.Start()
	return n
}

// Start brings a killed server back at its URL, with whatever its store holds.
func (n *NATS) Start() {
	d := n.daemon
	d.t.Helper()
	cmd := exec.Command(buildNATS(d.t), "--jetstream", "--addr", "127.0.0.1", "--port", n.port, "--store_dir", n.store)
	earlier := len(d.output.String())
	d.start(cmd, func() bool { return strings.Contains(d.output.String()[earlier:], "Server is ready") })
}

// Kill ends the server with SIGKILL.
func (n *NATS) Kill() { n.daemon.kill() }

// Wipe kills the server if it runs, and removes its store. Start then brings it
// back empty.
func (n *NATS) Wipe() {
	n.daemon.t.Helper()
	n.Kill()
	require.NoError(n.daemon.t, os.RemoveAll(n.store))
}
