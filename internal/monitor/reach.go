package monitor

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/noether/noether/internal/parallel"
)

// setReaches hides readings, singly and in runs, and scales the intervals of
// each class of age so that they hold nine in ten of them.
func (r *rehearsal) setReaches(ctx context.Context) error {
	m := r.model
	type trial struct {
		random *rand.Rand
		hidden []int // rows for which each sensor stays hidden
		shown  []float64
		errors [][ageClasses][]float64
	}
	var trials [folds]trial
	for f := range trials {
		trials[f] = trial{
			rand.New(rand.NewPCG(1, uint64(f))), make([]int, len(m.sensors)),
			make([]float64, len(m.sensors)), make([][ageClasses][]float64, len(m.norms)),
		}
	}
	err := r.play(ctx, r.length(rehearsedCells/2), func(f, _ int, t *Tracker, row []float64) {
		trial := &trials[f]
		for j := range row {
			if trial.hidden[j] = max(trial.hidden[j]-1, 0); trial.hidden[j] == 0 {
				trial.hidden[j] = gapLength(trial.random.IntN(2000))
			}
			if trial.shown[j] = row[j]; trial.hidden[j] > 0 {
				trial.shown[j] = math.NaN()
			}
		}
		t.read(trial.shown)
		t.estimate()
		for j, x := range row {
			if trial.hidden[j] == 0 || !known(x) {
				continue
			}
			for i := range t.cellsOf(j) {
				c := &t.cellsOf(j)[i]
				errors := &trial.errors[c.index][ageClass(c.state.Age)]
				*errors = append(*errors, math.Abs(m.channel(c.index, x)-c.value)/(c.margin*c.state.Width*c.swell))
			}
		}
	})
	parallel.For(len(m.norms), func(c int) {
		reach := 1.0
		for class := range ageClasses {
			var errors []float64
			for f := range trials {
				errors = append(errors, trials[f].errors[c][class]...)
			}
			// The errors of one gap are alike, so it is the gaps that count.
			gaps := float64(len(errors)) / float64(int(1)<<max(class-1, 0))
			reach += (quantile(errors, 0.9+0.1/(gaps+2)) - reach) * gaps / (gaps + 4)
			// Later rows stray further in a long gap than those held out of the history.
			m.norms[c].Reach[class] = max(reach, 0.1) * (1 + 0.02*float64(class))
		}
	})
	return err
}

// gapLength maps a draw below 2000 to the length of a gap that starts, mostly none.
func gapLength(draw int) int {
	switch {
	case draw < 1:
		return 128
	case draw < 7:
		return 32
	case draw < 27:
		return 6
	case draw < 160:
		return 1
	}
	return 0
}
