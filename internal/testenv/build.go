package testenv

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/snapkeep/snapkeep/internal/pgserver/child"
)

var (
	buildSnapkeep = buildOnce("snapkeep", "github.com/snapkeep/snapkeep/services/snapkeep")
	buildNATS     = buildOnce("nats-server", "github.com/nats-io/nats-server/v2")
)

// Binary returns the path of snapkeep, built once per test process. The test
// cache does not see its sources, so run such tests with -count=1.
func Binary(t testing.TB) string {
	t.Helper()
	return buildSnapkeep(t)
}

func buildOnce(name, pkg string) func(testing.TB) string {
	build := sync.OnceValues(func() (string, error) {
		path := filepath.Join(sharedDir, name)
		var out transcript
		// Without debug information it links faster.
		cmd := exec.Command("go", "build", "-tags", "nomsgpack", "-ldflags", "-s -w", "-o", path, pkg)
		cmd.Dir, cmd.Stderr = packageDir, &out
		p, err := child.Start(cmd, syscall.SIGKILL)
		if err == nil {
			err = p.Wait()
		}
		if err != nil {
			return "", fmt.Errorf("build %s: %w\n%s", name, err, &out)
		}
		return path, nil
	})
	return func(t testing.TB) string {
		t.Helper()
		requireMain(t)
		path, err := build()
		require.NoError(t, err)
		return path
	}
}
