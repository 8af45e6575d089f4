package bench

import (
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/require"

	"github.com/snapkeep/snapkeep/internal/testenv"
)

const (
	// patience ends a wait for work that is stuck. It is far beyond any speed worth reporting.
	patience = 2 * time.Minute
	// pollEvery is under 1% of the shortest timed run.
	pollEvery = 10 * time.Millisecond
)

// durableDatabase returns the URL of a fresh database on a PostgreSQL that syncs every commit. The
// server stops when b ends, which inside compare is the end of the round.
func durableDatabase(b *testing.B) string {
	b.Helper()
	return testenv.StartPostgres(b).URL
}

// database is a benchmark's own way into PostgreSQL, for seeding, watching and checking.
type database struct {
	*pgxpool.Pool
	url string
}

// connect refuses a server that is not durable, because its figures would mean nothing.
func connect(b *testing.B, url string) database {
	b.Helper()
	pool, err := pgxpool.New(b.Context(), url)
	require.NoError(b, err)
	b.Cleanup(pool.Close)
	db := database{pool, url}
	require.Equal(b, 2, db.count(b, `SELECT count(*) FROM pg_settings WHERE name IN ('fsync', 'synchronous_commit') AND setting = 'on'`))
	return db
}

func (db database) exec(b *testing.B, sql string, args ...any) {
	b.Helper()
	_, err := db.Exec(b.Context(), sql, args...)
	require.NoError(b, err)
}

func (db database) count(b *testing.B, sql string, args ...any) (n int) {
	b.Helper()
	require.NoError(b, db.QueryRow(b.Context(), sql, args...).Scan(&n))
	return n
}

// await polls until done. Unlike testenv.Eventually it keeps an even pace, so that it can end a timing.
func await(b *testing.B, what string, done func() bool) {
	b.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(pollEvery) {
		if time.Now().After(deadline) {
			b.Fatalf("waited %s in vain for: %s", patience, what)
		}
	}
}
