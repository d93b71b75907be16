package regime

import "math/rand/v2"

// luck gives each cell random numbers of its own, so that one more gap does
// not change the draws of all the others.
type luck struct {
	seed   uint64
	source rand.PCG
	random *rand.Rand
}

func newLuck(seed uint64) *luck {
	l := &luck{seed: seed}
	l.random = rand.New(&l.source)
	return l
}

func (l *luck) at(row, channel int32) *rand.Rand {
	const golden = 0x9e3779b97f4a7c15
	l.source.Seed((l.seed+1)*golden, (uint64(row)<<20+uint64(channel)+1)*golden)
	return l.random
}
