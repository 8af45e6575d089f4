package bench

import (
	"encoding/json"
	"io"
	"math"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/snapkeep/snapkeep/internal/domain"
)

// A filter gets maxSamples requests, or as few as minSamples if it is too slow for its budget. Below
// a hundred samples, its p99 is its slowest request.
const (
	minSamples   = 5
	maxSamples   = 100
	sampleBudget = time.Second
)

type listFilter struct {
	name, path string // the name of one that matches nothing ends in "-empty"
}

func listFilters() map[string][]listFilter {
	day := func(fraction float64) string { return historyTime(fraction).UTC().Format(time.RFC3339) }
	early := "from=" + day(0.99) + "&to=" + day(0.95)
	return map[string][]listFilter{
		"snapshots": {
			{"all", "/api/snapshots?"},
			{"status-common", "/api/snapshots?status=present"},
			{"status-rare", "/api/snapshots?status=error"},
			{"status-empty", "/api/snapshots?status=deleting"},
			{"node-common", "/api/snapshots?node_id=node-0"},
			{"node-rare", "/api/snapshots?node_id=node-rare"},
			{"type-common", "/api/snapshots?target_type=webdav"},
			{"node-and-type-empty", "/api/snapshots?node_id=node-0&target_type=webdav"},
			{"dates", "/api/snapshots?" + early},
			{"job-common", "/api/jobs/job-0/snapshots?"},
			{"job-rare", "/api/jobs/rare/snapshots?"},
			{"job-status-rare", "/api/jobs/job-0/snapshots?status=missing,error"},
			{"job-type-empty", "/api/jobs/job-0/snapshots?target_type=webdav"},
		},
		"tasks": {
			{"all", "/api/delete-tasks?"},
			{"status-rare", "/api/delete-tasks?status=abandoned"},
			{"kind-empty", "/api/delete-tasks?error_kind=auth"},
			{"job-common", "/api/delete-tasks?job_id=job-0"},
			{"job-rare", "/api/delete-tasks?job_id=rare"},
			{"target-common", "/api/delete-tasks?target_id=dav"},
			{"target-rare", "/api/delete-tasks?target_id=rare"},
			{"job-and-target-empty", "/api/delete-tasks?job_id=job-0&target_id=dav"},
		},
		"runs": {
			{"all", "/api/runs?"},
			{"status-rare", "/api/runs?status=failed"},
			{"status-empty", "/api/runs?status=running"},
			{"dates", "/api/runs?" + early},
			{"recent", "/api/runs?from=" + day(0.01)},
			{"job-common", "/api/jobs/job-0/runs?"},
			{"job-rare", "/api/jobs/rare/runs?"},
			{"job-status-rare", "/api/jobs/job-0/runs?status=failed"},
		},
	}
}

// historyTime returns the time at a depth between 0, the newest snapshot, and 1, the oldest.
func historyTime(depth float64) time.Time {
	return time.Now().Add(-time.Duration(depth * float64(historySpan)))
}

// BenchmarkLists reads pages of the default size from a small and a tenfold history, in turns.
func BenchmarkLists(b *testing.B) {
	const fewest = 2000 // for every filter to match what its name says
	count := max(fewest, scaled(100_000))
	sites := []site{startWithHistory(b, count), startWithHistory(b, 10*count)}
	flushDisk(b)

	filters := listFilters()
	for _, list := range []string{"snapshots", "tasks", "runs"} {
		b.Run(list, func(b *testing.B) {
			var worstSmall, worstLarge float64
			for _, filter := range filters[list] {
				b.Run(filter.name, func(b *testing.B) {
					requireMatches(b, sites, filter)
					small, large := samplePages(b, sites, func(i int) string { return filter.path + cursorFor(list, i) })
					worstSmall, worstLarge = max(worstSmall, small), max(worstLarge, large)
				})
			}
			b.Run("worst", func(b *testing.B) { reportSizes(b, worstSmall, worstLarge) })
		})
	}
	b.Run("overview/api", func(b *testing.B) { samplePages(b, sites, func(int) string { return "/api/overview" }) })
	b.Run("overview/page", func(b *testing.B) { samplePages(b, sites, func(int) string { return "/" }) })
}

// cursorFor gives the first sample the first page, and spreads any number of others evenly.
func cursorFor(list string, sample int) string {
	if sample == 0 {
		return ""
	}
	_, depth := math.Modf(float64(sample) * math.Phi)
	return "&cursor=" + domain.RunPosition(historyTime(depth), domain.NewRunID()).Cursor(list)
}

func requireMatches(b *testing.B, sites []site, filter listFilter) {
	for _, s := range sites {
		var page struct{ Items []json.RawMessage }
		require.NoError(b, json.Unmarshal(s.get(b, filter.path), &page))
		require.Equal(b, strings.HasSuffix(filter.name, "-empty"), len(page.Items) == 0, "%d items", len(page.Items))
	}
}

// samplePages reports, and returns, the p99 on the small and on the large site.
func samplePages(b *testing.B, sites []site, path func(sample int) string) (small, large float64) {
	times := make([][]float64, len(sites))
	begun := time.Now()
	for sample := 0; sample < minSamples || (sample < maxSamples && time.Since(begun) < sampleBudget); sample++ {
		for i, s := range sites {
			start := time.Now()
			s.get(b, path(sample))
			times[i] = append(times[i], milliseconds(time.Since(start)))
		}
	}
	small, large = percentile(times[0], 99), percentile(times[1], 99)
	reportSizes(b, small, large)
	report(b, median(times[1]), "large-p50-ms")
	report(b, float64(len(times[1])), "samples")
	return small, large
}

func reportSizes(b *testing.B, small, large float64) {
	report(b, small, "small-p99-ms")
	report(b, large, "large-p99-ms")
	report(b, large/small, "x-small")
}

// get follows no redirect, so that the sign-in page cannot pass for the page that was asked for.
func (s site) get(b *testing.B, path string) []byte {
	request, err := http.NewRequestWithContext(b.Context(), http.MethodGet, s.hub.URL+path, nil)
	require.NoError(b, err)
	request.Header.Set("Authorization", "Bearer "+s.hub.Token)
	reply, err := http.DefaultTransport.RoundTrip(request)
	require.NoError(b, err)
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	require.NoError(b, err)
	require.Equal(b, http.StatusOK, reply.StatusCode, "%s: %s", path, body)
	return body
}
