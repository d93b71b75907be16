package span

import (
	"math"
	"slices"

	"github.com/noether/noether/depth/internal/space"
)

// misfit is the mean excess for each degree of freedom that the span takes
// from a clip, without the worst tenth of the clips.
func (s *fit) misfit() float64 {
	kept := slices.Sorted(slices.Values(s.excess))[:len(s.excess)-len(s.excess)/10]
	sum := 0.0
	for _, excess := range kept {
		sum += excess
	}
	if math.IsNaN(sum) {
		return math.MaxFloat64
	}
	return sum/s.freedom() + 1e-9
}

func (s *fit) freedom() float64 {
	n, clips := len(s.ops), len(s.clips)-len(s.clips)/10
	return float64(max(clips*(6-n)-(n*(9-n)-3), 1))
}

// explains reports whether noise could have caused the misfit.
func (s *fit) explains() bool { return s.misfit() < 1+4*math.Sqrt(2/s.freedom()) }

// explained is the median share of a clip's squared motion that is fitted.
func (s *fit) explained() float64 {
	shares := make([]float64, len(s.clips))
	for k, c := range s.clips {
		motion := 0.0
		for i, v := range c.u.Data {
			motion += (v - c.u.Data[i%6]) * (v - c.u.Data[i%6])
		}
		shares[k] = max(1-(c.floor+s.excess[k]/c.weight)/motion, 0)
	}
	return space.Quantile(shares, 0.5)
}
