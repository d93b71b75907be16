package sensor

import (
	"math"
	"math/rand/v2"
	"testing"
)

func described(hints Hints, reading func(t float64, random *rand.Rand) float64) Profile {
	random, readings := rand.New(rand.NewPCG(1, 1)), make([]float64, 2000)
	for t := range readings {
		readings[t] = reading(float64(t), random)
	}
	return Describe(readings, hints)
}

func TestAnglesAreToldFromOtherRanges(t *testing.T) {
	for name, c := range map[string]struct {
		turn    float64
		reading func(t float64, random *rand.Rand) float64
	}{
		"wind":                 {360, func(t float64, r *rand.Rand) float64 { return math.Mod(720+t/3+25*r.NormFloat64(), 360) }},
		"yaw":                  {2 * math.Pi, func(t float64, _ *rand.Rand) float64 { return math.Remainder(3+math.Sin(t/90), 2*math.Pi) }},
		"a swing to both ends": {0, func(t float64, _ *rand.Rand) float64 { return 180 + 180*math.Sin(t/90) }},
		"independent readings": {0, func(_ float64, r *rand.Rand) float64 { return 360 * r.Float64() }},
		"a machine that stops": {0, func(t float64, r *rand.Rand) float64 { return float64(int(t)/100%2) * (345 + 10*r.Float64()) }},
	} {
		if p := described(Hints{}, c.reading); p.Turn != c.turn {
			t.Errorf("%s: turn = %v, want %v", name, p.Turn, c.turn)
		}
	}
}

func TestDecodeUndoesEncode(t *testing.T) {
	for _, turn := range []float64{NoTurn, 360} {
		p := described(Hints{Turn: turn}, func(_ float64, r *rand.Rand) float64 { return 100 + 20*r.NormFloat64() })
		for x := 0.5; x < 360; x += 7 {
			var channels [2]float64
			p.Encode(channels[:], x)
			if back := p.Decode(channels[:]); !(math.Abs(back-x) < 1e-9) {
				t.Errorf("turn %v: %v came back as %v", turn, x, back)
			}
		}
	}
}

func TestAWildReadingLeavesTheScaleButALongTailCounts(t *testing.T) {
	p := described(Hints{}, func(t float64, r *rand.Rand) float64 {
		if t == 7 {
			return 1e6
		}
		return r.NormFloat64()
	})
	if math.Abs(p.Scale-1) > 0.05 || !p.Wild(1e6) || p.Wild(9) {
		t.Errorf("%+v", p)
	}
	if p := described(Hints{}, func(_ float64, r *rand.Rand) float64 { return math.Exp(1.5 * r.NormFloat64()) }); p.Count != 2000 {
		t.Errorf("a long tail lost %d readings", 2000-p.Count)
	}
}

func TestBoundsAreEvidentUntilDisproved(t *testing.T) {
	p := described(Hints{}, func(_ float64, r *rand.Rand) float64 { return min(100, math.Round(5+1000*r.ExpFloat64()*40)/1000) })
	if p.Possible(-3) != 0 || p.Possible(120) != 100 || p.Decimals != 3 {
		t.Errorf("%+v", p)
	}
	if p = p.Observe(-1).Observe(101); p.Possible(-3) != -3 || p.Possible(120) != 120 {
		t.Errorf("after readings beyond the bounds: %+v", p)
	}
	given := described(Hints{Range: &[2]float64{0, math.Inf(1)}}, func(_ float64, r *rand.Rand) float64 { return r.NormFloat64() }).Observe(-1)
	if given.Possible(-3) != 0 || given.Possible(9.5) != 9.5 {
		t.Errorf("with a given range: %+v", given)
	}
}
