package coalesce

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"
)

func TestLateCallersShareTheNextCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var g Group
		answers, results := make(chan error), make(chan error, 10)
		ask := func() {
			results <- g.Do(t.Context(), "key", func(context.Context) error { return <-answers })
		}
		go ask()
		synctest.Wait()
		for range 9 {
			go ask()
		}
		synctest.Wait()
		require.NoError(t, g.Do(t.Context(), "other key", func(context.Context) error { return nil }))

		answers <- nil
		synctest.Wait()
		require.Len(t, results, 1)
		require.NoError(t, <-results)

		fresh := errors.New("fresh")
		answers <- fresh
		for range 9 {
			require.ErrorIs(t, <-results, fresh)
		}
		synctest.Wait()
		require.Empty(t, g.next)
	})
}

func TestCallLastsWhileAnyoneWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var g Group
		started, results := make(chan context.Context, 4), make(chan error, 4)
		ask := func() context.CancelFunc {
			ctx, cancel := context.WithCancel(t.Context())
			go func() {
				results <- g.Do(ctx, "key", func(ctx context.Context) error {
					started <- ctx
					<-ctx.Done()
					return errors.New("must reach nobody")
				})
			}()
			synctest.Wait()
			return func() {
				cancel()
				require.ErrorIs(t, <-results, context.Canceled)
				synctest.Wait()
			}
		}
		leaveFirst := ask()
		ask()() // an abandoned call never starts
		leaveSecond, leaveThird := ask(), ask()
		leaveFirst()
		require.Error(t, (<-started).Err())

		shared := <-started
		leaveSecond()
		require.NoError(t, shared.Err())
		leaveThird()
		require.Error(t, shared.Err())
		require.Empty(t, started)
	})
}
