package sensor

import "math"

// findAngle decides whether the sensor wraps, in radians or degrees, from
// zero or from minus half a turn.
func (p *Profile) findAngle(readings, sorted []float64, hint float64) {
	if hint == NoTurn || p.Scale == 0 {
		return
	}
	turn := hint
	if hint <= 0 {
		turn = 360
		if max(-p.Lowest, p.Highest) < 2*math.Pi*1.01 {
			turn = 2 * math.Pi
		}
	}
	origin := 0.0
	if p.Lowest < -0.01*turn {
		origin = -turn / 2
	}
	if hint == 0 && !p.wraps(readings, sorted, origin, turn) {
		return
	}
	p.Turn, p.Origin, p.Rest = turn, origin, nil

	var sin, cos float64
	for _, x := range sorted {
		s, c := math.Sincos(2 * math.Pi * x / turn)
		sin, cos = sin+s, cos+c
	}
	length := math.Hypot(sin, cos) / float64(len(sorted))
	p.Centre = p.wrap(math.Atan2(sin, cos) * turn / (2 * math.Pi))
	p.Scale = math.Sqrt(max(1-length*length, 1e-12)) * turn / (2 * math.Pi)
}

// wraps wants readings that reach both ends of the circle without passing
// them, and that leap by nearly a whole turn more often than by half a turn.
// Independent readings spread evenly do the opposite, five to one.
func (p *Profile) wraps(readings, sorted []float64, origin, turn float64) bool {
	low, high := (p.Lowest-origin)/turn, (p.Highest-origin)/turn
	if low < -0.002 || low > 0.07 || high < 0.93 || high > 1.002 || p.Levels != nil {
		return false
	}
	// A machine that stops drops to exactly zero from anywhere: that is no wrap.
	stops := share(sorted, p.Lowest) > 0.02
	var whole, half int
	last := math.NaN()
	for _, x := range readings {
		if !(x >= p.Lowest && x <= p.Highest) || stops && x == p.Lowest {
			continue
		}
		switch leap := math.Abs(x-last) / turn; {
		case leap > 0.8:
			whole++
		case leap > 0.4 && leap < 0.6:
			half++
		}
		last = x
	}
	return whole > half
}

// wrap brings an angle into [Origin, Origin+Turn).
func (p *Profile) wrap(x float64) float64 {
	return x - p.Turn*math.Floor((x-p.Origin)/p.Turn)
}

// Difference is a - b, the short way round for an angle.
func (p *Profile) Difference(a, b float64) float64 {
	if p.Turn > 0 {
		return math.Remainder(a-b, p.Turn)
	}
	return a - b
}
