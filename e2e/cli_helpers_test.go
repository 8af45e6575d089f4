package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/snapkeep/snapkeep/internal/testenv"
	"github.com/snapkeep/snapkeep/pkg/client"
)

// cliUser runs client commands with an environment and an input of its own.
type cliUser struct {
	t     *testing.T
	env   []string
	dir   string
	input string
}

func cliAdmin(t *testing.T, hub *testenv.Hub) cliUser {
	return cliUser{t: t, env: []string{"SNAPKEEP_URL=" + hub.URL, "SNAPKEEP_TOKEN=" + hub.Token, "SNAPKEEP_DATA_DIR=" + hub.DataDir}}
}

func (u cliUser) with(env ...string) cliUser {
	u.env = slices.Concat(u.env, env)
	return u
}

func (u cliUser) piping(input string) cliUser {
	u.input = input
	return u
}

// cliProcess writes its output to files, so that it can be read while the command runs.
type cliProcess struct {
	*exec.Cmd
	t *testing.T
}

func (u cliUser) command(args ...string) cliProcess {
	u.t.Helper()
	binary := testenv.Binary(u.t)
	ctx, cancel := context.WithTimeout(u.t.Context(), 2*time.Minute)
	u.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, binary, args...)
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "SNAPKEEP_") }), u.env...)
	output := func() *os.File {
		file, err := os.Create(filepath.Join(u.t.TempDir(), "output"))
		require.NoError(u.t, err)
		u.t.Cleanup(func() { _ = file.Close() })
		return file
	}
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = u.dir, strings.NewReader(u.input), output(), output()
	return cliProcess{cmd, u.t}
}

func (u cliUser) start(args ...string) cliProcess {
	u.t.Helper()
	process := u.command(args...)
	require.NoError(u.t, process.Start())
	return process
}

func (p cliProcess) awaitNote(note string) {
	p.t.Helper()
	testenv.Eventually(p.t, "the command says "+note, func() bool { return strings.Contains(cliRead(p.t, p.Stderr.(*os.File).Name()), note) })
}

// exits waits for the command to end with code, and returns its output.
func (p cliProcess) exits(code int) (stdout, stderr string) {
	p.t.Helper()
	err := p.Wait()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		require.NoError(p.t, err)
	}
	stdout, stderr = cliRead(p.t, p.Stdout.(*os.File).Name()), cliRead(p.t, p.Stderr.(*os.File).Name())
	require.Equal(p.t, code, p.ProcessState.ExitCode(), "%s\n%s%s", p.Args[1:], stdout, stderr)
	return stdout, stderr
}

// says requires the exit code, and returns both outputs.
func (u cliUser) says(code int, args ...string) string {
	u.t.Helper()
	stdout, stderr := u.start(args...).exits(code)
	return stdout + stderr
}

func cliJSON[T any](u cliUser, code int, args ...string) (value T) {
	u.t.Helper()
	stdout, _ := u.start(slices.Insert(args, 1, "--json")...).exits(code)
	require.NoError(u.t, json.Unmarshal([]byte(stdout), &value), stdout)
	return value
}

// addJob adds a job and a local target of the same id, and returns the target's directory.
func (u cliUser) addJob(id string) string {
	u.t.Helper()
	dir := filepath.Join(testenv.Dir(u.t), "target")
	u.says(0, "targets", "add", id, dir, "--create")
	u.says(0, "jobs", "add", id, "--target", id)
	return dir
}

func (u cliUser) backUp(job string) client.Run {
	u.t.Helper()
	return cliJSON[client.Run](u, 0, "backup", job, "--name", "note.txt", "--", "echo", "hello")
}

func cliRead(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

func cliWrite(t *testing.T, path, content string) string {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(content), 0o644))
	return path
}

// cliRestore unpacks a snapshot's folder with the stock tools, and returns the directory that stands for /.
func cliRestore(t *testing.T, folder string) string {
	t.Helper()
	if _, err := exec.LookPath("zstd"); err != nil {
		testenv.Unavailable(t, "zstd is not installed")
	}
	dir := testenv.Dir(t)
	output, err := exec.Command("sh", "-c", `zstd -dc "$0/backup.tar.zst" | tar -xpf - -C "$1"`, folder, dir).CombinedOutput()
	require.NoError(t, err, "%s", output)
	return dir
}

// cliRealDir returns a new directory under the name that an archive gives it.
func cliRealDir(t *testing.T) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(testenv.Dir(t))
	require.NoError(t, err)
	return dir
}
