package blend

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestLinesAndDepths(t *testing.T) {
	gap := math.NaN()
	trace, depth := []float64{gap, 1, gap, 3, gap, gap, gap, 7, gap}, make([]float64, 9)
	drawLines(trace, depth, Reading{}, Reading{Value: 11, Rows: 3})
	if want := []float64{1, 1, 2, 3, 4, 5, 6, 7, 8}; !slices.Equal(trace, want) {
		t.Errorf("trace = %v, want %v", trace, want)
	}
	if want := []float64{2, 0, 1, 0, 1.5, 2, 1.5, 0, 1.5}; !slices.Equal(depth, want) {
		t.Errorf("depth = %v, want %v", depth, want)
	}
}

func TestIndependentErrorsAreWeighedByTheirPrecision(t *testing.T) {
	var m moments
	m[byLine][byLine], m[byDirect][byDirect], m[byAtlas][byAtlas] = 1, 2, 2
	weights := m.best([]int{byLine, byDirect, byAtlas})
	for e, want := range map[int]float64{byMean: 0, byLine: 0.5, byDirect: 0.25, byAtlas: 0.25} {
		if math.Abs(weights[e]-want) > 1e-6 {
			t.Errorf("weights = %v", weights)
		}
	}
}

func TestBridgeTellsAnOffsetFromNoise(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var rows []int
	var white, slow []float64
	offset := 0.0
	for row := range 1500 {
		offset = 0.99*offset + 0.14*random.NormFloat64()
		rows, white, slow = append(rows, row), append(white, random.NormFloat64()), append(slow, offset+0.2*random.NormFloat64())
	}
	if b := fitBridge(rows, white, true); b.Share != 0 || math.Abs(b.Variance-1) > 0.1 {
		t.Errorf("white noise: %+v", b)
	}
	if b := fitBridge(rows, slow, true); b.Share < 0.9 || b.Memory < 27 {
		t.Errorf("slow offset: %+v", b)
	}
}

func TestOnlyALoneSpikeIsDropped(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	s := Stretch{Traces: NewTraces(2, 300), Age: make([]int32, 300)}
	for row := range s.Age {
		s.Age[row] = int32(row)
		s.Traces.Set(0, row, random.NormFloat64()/10+5*float64(row/250)) // a step
		s.Traces.Set(1, row, random.NormFloat64()/10)
	}
	s.Traces.Set(0, 50, 9)
	s.Traces.Set(0, 150, 9) // a pulse that both see
	s.Traces.Set(1, 150, 9)
	s.dropSpikes()
	if !math.IsNaN(s.Traces.At(0, 50)) || readings(s.Traces.Row(0)) != 299 || readings(s.Traces.Row(1)) != 300 {
		t.Errorf("left %d and %d readings", readings(s.Traces.Row(0)), readings(s.Traces.Row(1)))
	}
}
