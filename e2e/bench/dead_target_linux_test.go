package bench

import (
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/snapkeep/snapkeep/e2e/rig"
	"github.com/snapkeep/snapkeep/internal/domain"
	"github.com/snapkeep/snapkeep/internal/testenv"
)

// waitingWindow holds one whole period of the sweep.
const waitingWindow = 10 * time.Second

// BenchmarkDeadTarget runs BenchmarkLocal's work on a hub where many tasks wait for a server that
// drops every connection, and on a hub where none do. Then it measures what the waiting alone costs.
func BenchmarkDeadTarget(b *testing.B) {
	waiting := scaled(100_000)
	proxy := rig.StartProxy(b, testenv.StartDAV(b, "nginx"))
	crowded, alone := startSite(b), startSite(b)
	dead := crowded.addJob(b, crowded.api(b).AddDAV("dead", proxy.DAV))
	proxy.Cut()
	crowded.request(b, dead, crowded.seed(b, dead, waiting))
	await(b, "the dead target is paused", func() bool { return crowded.db.count(b, `SELECT count(*) FROM targets WHERE paused`) == 1 })
	// Otherwise autovacuum would clean up after the requests in the middle of some round.
	crowded.db.exec(b, `VACUUM ANALYZE`)

	healthy := func(measured, other site) func(*testing.B) float64 {
		job := measured.localJob(b, "healthy")
		return func(b *testing.B) float64 {
			// If both ran, what the waiting tasks cost would slow both sides and cancel out.
			require.NoError(b, syscall.Kill(other.hub.PID, syscall.SIGSTOP))
			defer func() { require.NoError(b, syscall.Kill(other.hub.PID, syscall.SIGCONT)) }()
			return measured.timeLocalFolders(b, job)
		}
	}
	compare(b, contender{"beside-dead", healthy(crowded, alone)}, contender{"alone", healthy(alone, crowded)})

	alone.hub.Stop()
	b.Run("waiting", func(b *testing.B) {
		crowded.db.exec(b, `VACUUM ANALYZE`)
		report(b, cpuPercent(b, crowded.hub.PID, time.Duration(scaled(int(waitingWindow)))), "%core")
	})
	require.Equal(b, waiting, crowded.total(b, dead, domain.SnapshotDeleting))
}
