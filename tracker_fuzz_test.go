package noether_test

import (
	"encoding/binary"
	"hash/crc32"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/noether/noether"
)

// FuzzTrackerState checks that a state with a sound checksum is refused, or can go on.
func FuzzTrackerState(f *testing.F) {
	log := fixtureLog(120, 1)
	model := learn(f, log, noether.Config{})
	start := func(t testing.TB) *noether.Tracker {
		tracker, err := model.NewTracker(noether.TrackerConfig{})
		if err != nil {
			t.Fatal(err)
		}
		return tracker
	}
	follow := func(t testing.TB, tracker *noether.Tracker) {
		for i := range 30 {
			row := log.Row(i)
			if _, err := tracker.Step([]float64{row[0], row[1] + float64(i/10), math.NaN()}, time.Time{}); err != nil {
				t.Fatal(err)
			}
		}
	}
	first := start(f)
	follow(f, first)
	state, err := first.MarshalBinary()
	if err != nil {
		f.Fatal(err)
	}
	f.Add(state[:len(state)-crc32.Size])
	// Absurd numbers make sums that are not numbers, which must blame no cell.
	for _, absurd := range []float64{1e308, -1e308} {
		for at := (len(state) - crc32.Size) % 8; at+8 <= len(state)-crc32.Size; at += 8 {
			spoiled := slices.Clone(state[:len(state)-crc32.Size])
			binary.LittleEndian.PutUint64(spoiled[at:], math.Float64bits(absurd))
			f.Add(spoiled)
		}
	}
	f.Fuzz(func(t *testing.T, state []byte) {
		state = binary.LittleEndian.AppendUint32(slices.Clip(state), crc32.ChecksumIEEE(state))
		if tracker := start(t); tracker.UnmarshalBinary(state) == nil {
			follow(t, tracker)
		}
	})
}
