package depth_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/noether/noether/depth"
	"github.com/noether/noether/depth/stimulus"
)

// mentalRotation returns the share of right verdicts, and R² of steps against
// angle over the single trials of same figures.
func mentalRotation(tb testing.TB, model *depth.Model, trials int) (right, r2 float64) {
	tb.Helper()
	var angles, steps []float64
	for i := range trials {
		config := stimulus.TrialConfig{Angle: float64(i % 10 * 20), Mirrored: i/10%2 == 1, InPlane: i/20%2 == 1, Noise: 0.1, Seed: uint64(i)}
		result, err := model.Compare(stimulus.Trial(config))
		if err != nil {
			tb.Fatal(err)
		}
		if result.Verdict == map[bool]depth.Verdict{false: depth.Same, true: depth.Mirrored}[config.Mirrored] {
			right += 1 / float64(trials)
		}
		if !config.Mirrored {
			angles, steps = append(angles, config.Angle), append(steps, float64(result.Steps))
		}
	}
	return right, math.Pow(stat.Correlation(angles, steps, nil), 2)
}

func TestStepsGrowWithAngle(t *testing.T) {
	if right, r2 := mentalRotation(t, depth.Default(), 400); right < 0.99 || r2 < 0.99 {
		t.Errorf("%.3f right, R² %.4f", right, r2)
	}
}

func TestExactHalfTurn(t *testing.T) {
	result, err := depth.Default().Compare(stimulus.Trial(stimulus.TrialConfig{Angle: 180}))
	if err != nil || result.Verdict != depth.Same || result.Steps != 60 || len(result.Path) != 61 || result.Mismatch > 1e-3 {
		t.Errorf("%v after %d steps, mismatch %v: %v", result.Verdict, result.Steps, result.Mismatch, err)
	}
}

func TestOtherFigures(t *testing.T) {
	figure, _ := stimulus.Trial(stimulus.TrialConfig{})
	if result, err := depth.Default().Compare(figure, stimulus.Cloud(10, 1)); err != nil || result.Verdict != depth.Different {
		t.Errorf("a cloud is %v: %v", result.Verdict, err)
	}
	square := depth.Figure{{0, 0, 0}, {1, 0, 0}, {1, 1, 0}, {0, 1, 0}}
	for _, pair := range [][2]depth.Figure{{figure, square}, {square, square}, {nil, nil}, {figure, append(figure[:9:9], [3]float64{math.NaN()})}} {
		if _, err := depth.Default().Compare(pair[0], pair[1]); err == nil {
			t.Errorf("no error for %v", pair)
		}
	}
}
