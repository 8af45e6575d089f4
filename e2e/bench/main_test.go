// Package bench measures Snapkeep and its peers with fsync on; `make bench` runs it. Every benchmark
// checks that its work was really done, and none fails for being slow.
package bench

import (
	"flag"
	"log"
	"os"
	"testing"

	"github.com/snapkeep/snapkeep/internal/testenv"
)

var (
	rounds      = flag.Int("rounds", 3, "rounds of each comparison")
	scale       = flag.Float64("scale", 1, "factor on the size of every benchmark")
	concurrency = flag.Int("concurrency", 0, "deletions at once on each target (default: the product's)")
)

func TestMain(m *testing.M) {
	// A benchmark here does a fixed amount of work, and ignores b.N.
	if err := flag.Set("test.benchtime", "1x"); err != nil {
		log.Fatal(err)
	}
	os.Exit(testenv.Main(m))
}

// scaled applies -scale to a size.
func scaled(n int) int { return max(1, int(float64(n)**scale)) }
