package bench

import (
	"slices"
	"testing"
	"time"
)

// BenchmarkBulkRequest times the largest delete request, until the client has read the answer.
func BenchmarkBulkRequest(b *testing.B) {
	s := startSite(b)
	job := s.localJob(b, "bulk")
	var times []float64
	for range *rounds {
		ids := s.seed(b, job, min(maxBulk, scaled(maxBulk)))
		start := time.Now()
		s.request(b, job, ids)
		times = append(times, milliseconds(time.Since(start)))
		s.awaitDrained(b, job)
		s.requireDone(b, ids)
	}
	report(b, median(times), "median-ms")
	report(b, slices.Max(times), "max-ms")
}
