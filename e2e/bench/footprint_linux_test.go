package bench

import (
	"testing"
	"time"

	"github.com/snapkeep/snapkeep/internal/testenv"
)

// BenchmarkFirstStart times the all-in-one process from an empty data directory until /readyz agrees.
func BenchmarkFirstStart(b *testing.B) {
	testenv.Binary(b)
	var times []float64
	for range *rounds {
		start := time.Now()
		hub := testenv.StartHub(b, testenv.HubOptions{})
		times = append(times, milliseconds(time.Since(start)))
		hub.Stop()
	}
	report(b, median(times), "ready-ms")
}

// BenchmarkMemory reads the resident size of the all-in-one process, without PostgreSQL. The burst's
// snapshots have no folders, so each deletion only confirms an absence.
func BenchmarkMemory(b *testing.B) {
	s := startSite(b)
	job := s.localJob(b, "burst")
	ids := s.seed(b, job, scaled(100_000)) // meanwhile the hub idles
	report(b, megabytes(b, s.hub.PID, "VmRSS"), "idle-MB")
	report(b, s.timeDeletion(b, job, ids), "items/s")
	report(b, megabytes(b, s.hub.PID, "VmHWM"), "peak-MB")
}
