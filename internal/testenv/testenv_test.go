package testenv

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"
)

func TestMain(m *testing.M) { os.Exit(Main(m)) }

func TestDatabasesAreSeparateAndEmpty(t *testing.T) {
	for i := range 4 {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			t.Parallel()
			require.NoError(t, execSQL(Database(t), "CREATE TABLE once ()"))
		})
	}
}

func TestPostgresComesBackWithItsData(t *testing.T) {
	pg := StartPostgres(t)
	require.NoError(t, execSQL(pg.URL, "CREATE TABLE kept ()"))
	pg.Stop()
	require.Error(t, execSQL(pg.URL))
	pg.Start()
	require.NoError(t, execSQL(pg.URL, "TABLE kept"))
}

func TestNATSKeepsItsStoreUntilWiped(t *testing.T) {
	server := StartNATS(t)
	connect := func() jetstream.JetStream {
		conn, err := nats.Connect(server.URL, nats.NoReconnect())
		require.NoError(t, err)
		t.Cleanup(conn.Close)
		js, err := jetstream.New(conn)
		require.NoError(t, err)
		return js
	}
	_, err := connect().CreateStream(t.Context(), jetstream.StreamConfig{Name: "kept"})
	require.NoError(t, err)

	server.Kill()
	server.Start()
	_, err = connect().Stream(t.Context(), "kept")
	require.NoError(t, err)

	server.Wipe()
	server.Start()
	_, err = connect().Stream(t.Context(), "kept")
	require.ErrorIs(t, err, jetstream.ErrStreamNotFound)
}

func TestDirIsRemovedDespiteReadOnlyFolders(t *testing.T) {
	var dir string
	t.Run("fill", func(t *testing.T) {
		dir = Dir(t)
		require.NoError(t, os.MkdirAll(filepath.Join(dir, "a", "b", "c"), 0o700))
		require.NoError(t, os.Chmod(filepath.Join(dir, "a", "b"), 0o500))
		require.NoError(t, os.Chmod(filepath.Join(dir, "a"), 0))
	})
	require.NoDirExists(t, dir)
}
