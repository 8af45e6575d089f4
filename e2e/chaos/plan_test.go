//go:build linux

package chaos

import (
	"math/rand/v2"
	"slices"
	"time"
)

// round is faults that overlap. They begin in order and are healed in reverse.
type round struct {
	faults []*fault
	hold   time.Duration
}

// plan deals the faults from shuffled decks of all kinds, so that no kind depends on luck to run.
func plan(random *rand.Rand, s scenario) []round {
	var dealt []*fault
	for len(dealt) < s.faults {
		for _, i := range random.Perm(len(s.kinds)) {
			dealt = append(dealt, s.kinds[i])
		}
	}
	var rounds []round
	for dealt = dealt[:s.faults]; len(dealt) > 0; {
		r := round{hold: s.hold/2 + time.Duration(random.Int64N(int64(s.hold)))}
		for size := 1 + random.IntN(4); len(r.faults) < size && len(dealt) > 0 && !slices.ContainsFunc(r.faults, dealt[0].clashes); {
			r.faults, dealt = append(r.faults, dealt[0]), dealt[1:]
		}
		slices.SortFunc(r.faults, func(a, b *fault) int { return slices.Index(faults, a) - slices.Index(faults, b) })
		rounds = append(rounds, r)
	}
	return rounds
}
