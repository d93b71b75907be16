package transport

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/noether/noether/transport/internal/linalg"
)

// A link pairs an item of before with one of after.
type link = [2]int

// Pairs is what operators are learned from. Make it with [Paired], [Sequence]
// or [Nearest]. It refers to its sets without copying them.
type Pairs struct {
	before, after Set
	links         []link
	sequence      *sequence // nil unless the items are in order of time
	notes         []string
}

// Len is the number of pairs.
func (p Pairs) Len() int { return len(p.links) }

// Paired pairs each item of before with the same item of after.
func Paired(before, after Set) (Pairs, error) {
	if err := checkPaired(before, after); err != nil {
		return Pairs{}, err
	}
	links := make([]link, before.Len())
	for i := range links {
		links[i] = link{i, i}
	}
	return Pairs{before: before, after: after, links: links}, nil
}

// Sequence pairs each item of a clip or a log with the one lag steps later.
// A lag of 0 means 1, or more if neighbouring vectors differ mostly by noise.
// Items with a NaN are left out, and no pair reaches across the breaks, which
// list the items that do not follow from the one before.
func Sequence(items Set, lag int, breaks ...int) (Pairs, error) {
	if err := items.checkLayout(); err != nil {
		return Pairs{}, &InputError{"items", err}
	}
	if lag < 0 {
		return Pairs{}, fmt.Errorf("the lag is %d, but cannot be negative", lag)
	}
	s := &sequence{items: items, run: make([]int, items.Len())}
	breaks = slices.Sorted(slices.Values(breaks))
	p, gaps := Pairs{before: items, after: items, sequence: s}, 0
	for i := range s.run {
		s.run[i], _ = slices.BinarySearch(breaks, i+1)
		if math.IsNaN(linalg.Square(items.Item(i))) {
			s.run[i] = -1
			gaps++
		} else if err := items.checkItem(i); err != nil {
			return Pairs{}, &InputError{"items", err}
		}
	}
	if gaps > 0 {
		p.notes = append(p.notes, fmt.Sprintf("Left out %d of %d items for their missing values.", gaps, items.Len()))
	}
	if lag == 0 {
		if lag = s.clearLag(); lag > 1 {
			p.notes = append(p.notes, fmt.Sprintf("Neighbours differ mostly by noise, so the pairs are %d steps apart.", lag))
		}
	}
	if s.lag, p.links = lag, s.links(lag); len(p.links) == 0 {
		return Pairs{}, fmt.Errorf("too few pairs: of %d items, %d of them with missing values, no two are %d apart", items.Len(), gaps, lag)
	}
	return p, nil
}

type sequence struct {
	items Set
	run   []int // the unbroken stretch of each item; -1 if it has a gap
	lag   int
}

func (s *sequence) links(lag int) []link {
	var links []link
	for i := range len(s.run) - lag {
		if s.run[i] >= 0 && s.run[i] == s.run[i+lag] {
			links = append(links, link{i, i + lag})
		}
	}
	return links
}

// change is the mean squared distance between items lag apart, or NaN.
func (s *sequence) change(lag int) float64 {
	const enough = 20000
	sum, count := 0.0, 0.0
	for i := 0; i < len(s.run)-lag; i += 1 + len(s.run)/enough {
		if s.run[i] >= 0 && s.run[i] == s.run[i+lag] {
			sum += linalg.SquaredDistance(s.items.Item(i), s.items.Item(i+lag))
			count++
		}
	}
	return sum / count
}

// lagReaching doubles the lag until the change reaches the target, or a share
// of the greatest change at any lag.
func (s *sequence) lagReaching(target, share float64) int {
	var changes []float64
	for lag := 1; lag == 1 || lag <= len(s.run)/4; lag *= 2 {
		if change := s.change(lag); !math.IsNaN(change) || lag == 1 {
			changes = append(changes, change)
		}
	}
	target = min(target, share*slices.Max(changes))
	return 1 << max(0, slices.IndexFunc(changes, func(change float64) bool { return change >= target }))
}

// clearLag is the shortest lag at which motion outweighs noise. Noise is the
// part of the change that is left when extrapolated to a lag of 0.
func (s *sequence) clearLag() int {
	if s.items.Shape.IsImage() { // blur deals with their noise
		return 1
	}
	if noise := 2*s.change(1) - s.change(2); noise > 0.2*s.change(1) {
		return s.lagReaching(100*noise, 0.1)
	}
	return 1
}

// distant returns pairs that differ as much as is safe. What is conserved is
// conserved at any lag, and shows best at a long one.
func (p Pairs) distant() []link {
	if s := p.sequence; s != nil && !s.items.Shape.IsImage() {
		if links := s.links(max(s.lag, s.lagReaching(math.Inf(1), 0.25))); 2*len(links) > len(p.links) {
			return links
		}
	}
	return p.links
}

// choose returns, in random order, at most n of the links whose items differ.
func (p Pairs) choose(links []link, n int, rng *rand.Rand) []link {
	var chosen []link
	for _, i := range rng.Perm(len(links)) {
		before, after := p.before.Item(links[i][0]), p.after.Item(links[i][1])
		// Single precision, in which many files are saved, leaves differences this small.
		if linalg.SquaredDistance(before, after) > 1e-14*linalg.Square(before) {
			if chosen = append(chosen, links[i]); len(chosen) == n {
				break
			}
		}
	}
	return chosen
}

// gather copies the linked items into the rows of two matrices.
func (p Pairs) gather(links []link) (before, after linalg.Matrix) {
	before, after = linalg.New(len(links), p.before.Shape.Len()), linalg.New(len(links), p.before.Shape.Len())
	for i, l := range links {
		copy(before.Row(i), p.before.Item(l[0]))
		copy(after.Row(i), p.after.Item(l[1]))
	}
	return before, after
}

// strangers reports whether partners, in rows of random order, are hardly more
// alike than items of different pairs.
func strangers(before, after linalg.Matrix) bool {
	own, other := 0.0, 0.0
	for i := range before.Rows {
		own += linalg.SquaredDistance(before.Row(i), after.Row(i))
		other += linalg.SquaredDistance(before.Row(i), after.Row((i+1)%before.Rows))
	}
	return own > 0.7*other
}
