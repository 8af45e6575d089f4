package bench

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"
)

// contender is one way to do a piece of work.
type contender struct {
	name string // without spaces, because it becomes part of a unit
	// run does the work once and returns items per second. Its set-up is not timed.
	run func(b *testing.B) float64
}

// compare reports each contender's median, and the first one's ratio to each of the others. The
// rounds are interleaved, so that a slow minute of the machine hits all alike. Each is a
// sub-benchmark, NAME/ROUND, so whatever it started has ended before the next begins.
func compare(b *testing.B, contenders ...contender) {
	rates := make([][]float64, len(contenders))
	for round := 1; round <= *rounds; round++ {
		for i, c := range contenders {
			if !b.Run(fmt.Sprintf("%s/%d", c.name, round), func(b *testing.B) {
				rate := c.run(b)
				rates[i] = append(rates[i], rate)
				report(b, rate, "items/s")
			}) {
				b.FailNow()
			}
		}
	}
	b.Run("median", func(b *testing.B) {
		for i, c := range contenders {
			if len(rates[i]) == 0 { // left out by -bench
				continue
			}
			report(b, median(rates[i]), c.name+"/s")
			if i > 0 && len(rates[0]) > 0 {
				report(b, median(rates[0])/median(rates[i]), "x-"+c.name)
			}
		}
	})
}

// report adds a figure to the benchmark's line, and hides ns/op, which would include the set-up.
func report(b *testing.B, value float64, unit string) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(value, unit)
}

func perSecond(items int, since time.Time) float64 {
	return float64(items) / time.Since(since).Seconds()
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// percentile uses the nearest rank.
func percentile(values []float64, p float64) float64 {
	return slices.Sorted(slices.Values(values))[int(math.Ceil(p*float64(len(values))/100))-1]
}
