package localdir

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/snapkeep/snapkeep/pkg/storage"
	"github.com/snapkeep/snapkeep/pkg/storage/internal/bench"
)

// BenchmarkDelete compares confirmed deletion with rm, which syncs nothing.
func BenchmarkDelete(b *testing.B) {
	dir := b.TempDir()
	backend, err := New(dir)
	require.NoError(b, err)
	identity, err := storage.Identify(b.Context(), backend, false)
	require.NoError(b, err)
	target := storage.NewTarget(backend, identity)

	bench.Deletions(b, "confirmed", dir, func(testing.TB) {}, func(path string) error {
		_, err := target.Delete(b.Context(), []string{path})
		return err
	})
	b.Run("rm", func(b *testing.B) {
		cmd := exec.CommandContext(b.Context(), "xargs", "-P8", "-n100", "rm", "-rf")
		cmd.Dir, cmd.Stdin = dir, strings.NewReader(strings.Join(bench.Fill(b, dir), "\n"))
		b.ResetTimer()
		require.NoError(b, cmd.Run())
	})
}
