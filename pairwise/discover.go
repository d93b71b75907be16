package pairwise

import (
	"context"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/noether/noether/internal/parallel"
	"github.com/noether/noether/som"
)

const (
	mostBins     = 15  // the code after the last bin means missing
	surveyBudget = 1e9 // pairs times rows
	forests      = 2
)

// A survey measures how much each pair of sensors tell about each other, from
// the winners of small populations. It sees relations of any shape.
type survey struct {
	rows  []int
	codes [][]uint8 // by sensor, then by surveyed row
}

func newSurvey(data *mat.Dense, seed uint64) *survey {
	rows, sensors := data.Dims()
	size := min(rows, 50000, max(2*surveyBudget/(sensors*sensors), 2000))
	rng := rand.New(rand.NewPCG(seed, 2))
	s := &survey{rows: make([]int, size), codes: make([][]uint8, sensors)}
	for k := range s.rows {
		from, to := k*rows/size, (k+1)*rows/size
		s.rows[k] = from + rng.IntN(to-from)
	}
	return s
}

func (s *survey) note(sensor int, column []float64) {
	values, present := make([]float64, len(s.rows)), 0.0
	for k, i := range s.rows {
		values[k] = column[i]
		if finite(column[i]) {
			present++
		}
	}
	bins := som.Learn(values, min(max(int(math.Sqrt(present/5)), 3), mostBins)).Preferred()
	codes := make([]uint8, len(values))
	for k, x := range values {
		codes[k] = mostBins
		if bins.Plausible(x) {
			i, fraction := bins.Locate(x, som.Clamp)
			codes[k] = uint8(i + int(fraction+0.5))
		}
	}
	s.codes[sensor] = codes
}

// evidence is the G statistic of two sensors (twice their mutual information
// times the rows that have both), less what chance alone might give.
func (s *survey) evidence(a, b int) float64 {
	var counts [256]int32
	other := s.codes[b][:len(s.codes[a])]
	for k, code := range s.codes[a] {
		counts[code<<4|other[k]]++
	}
	var ofA, ofB [mostBins]float64
	var total, g float64
	for i := range mostBins {
		for j := range mostBins {
			if count := float64(counts[i<<4|j]); count > 0 {
				ofA[i], ofB[j], total = ofA[i]+count, ofB[j]+count, total+count
				g += count * math.Log(count)
			}
		}
	}
	if total == 0 {
		return 0
	}
	freedom := 1.0
	for _, margin := range [][mostBins]float64{ofA, ofB} {
		used := 0.0
		for _, count := range margin {
			if count > 0 {
				g -= count * math.Log(count)
				used++
			}
		}
		freedom *= used - 1
	}
	if freedom == 0 {
		return 0
	}
	return 2*(g+total*math.Log(total)) - freedom - 3*math.Sqrt(2*freedom)
}

// links returns the spanning forest with the most evidence (Chow and Liu), and
// then the best forests among the pairs that are left, so that no sensor hangs
// on a single neighbour.
func (s *survey) links(ctx context.Context) ([][2]int, error) {
	n := len(s.codes)
	evidence := mat.NewSymDense(n, nil)
	err := parallel.Try(ctx, n, func(_, a int) error {
		for b := a + 1; b < n; b++ {
			evidence.SetSym(a, b, s.evidence(a, b))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	var links [][2]int
	for range forests {
		links = append(links, takeForest(evidence)...)
	}
	return links, nil
}

// takeForest finds the heaviest spanning forest by Prim's algorithm, and clears its weights.
func takeForest(weights *mat.SymDense) (links [][2]int) {
	n := weights.SymmetricDim()
	best, partner, joined := make([]float64, n), make([]int, n), make([]bool, n)
	for newest := 0; newest >= 0; {
		joined[newest] = true
		if best[newest] > 0 {
			links = append(links, [2]int{partner[newest], newest})
			weights.SetSym(partner[newest], newest, 0)
		}
		next := -1
		for j := range n {
			if joined[j] {
				continue
			}
			if weight := weights.At(newest, j); weight > best[j] {
				best[j], partner[j] = weight, newest
			}
			if next < 0 || best[j] > best[next] {
				next = j
			}
		}
		newest = next
	}
	return links
}
