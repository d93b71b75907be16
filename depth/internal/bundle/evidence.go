package bundle

import (
	"math"

	"github.com/noether/noether/depth/internal/space"
	"github.com/noether/noether/internal/kernel"
)

// Evidence says how far a fit can be trusted.
type Evidence struct {
	Noise  float64   // the standard deviation of a residual
	Spread float64   // the standard deviation of depth
	Errors []float64 // the standard error of each point's depth, if the cameras are right
	// ReliefError is a typical point's error as a share of Spread, and
	// ScaleError the standard error of the logarithm of Spread.
	ReliefError, ScaleError float64
	// Solid says that the points leave every plane by more than noise explains.
	Solid bool
	// Lasting says that residuals persist from frame to frame, as noise does not.
	Lasting bool
	// Coherent says that depth explains more than it would of random walks.
	Coherent bool
}

// Evidence examines the fit.
func (b *Bundle) Evidence() Evidence {
	variance, sight, shape := b.variance(), b.sight(), b.shape(b.shares())
	spread, _ := b.relief(shape)
	parallax, persistence := b.parallax(), b.persistence()
	e := Evidence{
		Noise: math.Sqrt(variance), Spread: math.Sqrt(spread), Errors: make([]float64, len(b.Points)),
		ReliefError: math.Sqrt(variance * persistence / parallax),
	}
	var left, seen []float64
	for p, w := range b.Weight {
		e.Errors[p] = math.Sqrt(variance * sight.Dot(b.inverse[p]))
		if w > 0 && b.sightings[p] >= 3 {
			left, seen = append(left, b.square[p]), append(seen, b.sightings[p])
		}
	}
	spare, freedom := max(float64(len(left)-3), 1), max(b.freedom(), 1)

	// Free cameras can follow the leading singular vector of the noise.
	unknowns := 4.0
	if b.Steady == nil {
		unknowns = 2 * space.Quantile(seen, 0.5)
	}
	edge := 1 + math.Sqrt(unknowns/spare)
	chance := (variance + resolution) * edge * edge * math.Exp(8/math.Sqrt(freedom))
	e.Solid = b.thickness(shape) > 1.5*chance+2*variance
	e.Lasting = b.lagged() > 0.15+3/math.Sqrt(freedom)
	e.Coherent = !e.Lasting || parallax > (0.8+8/spare)*space.Quantile(left, 0.5)

	eq := b.linearise(shape.share, 1e-10)
	eq.prior = 0
	e.ScaleError = math.Sqrt(variance * persistence * math.Abs(kernel.Dot(eq.deepen, eq.solve(eq.deepen, 1e-3))))
	return e
}

// resolution is the variance below which a motion may be mere rounding, in a
// clip of size 1.
const resolution = 1e-10

// thickness is the squared motion of a typical point that no flat object could
// show: the least variance of the points in units of their uncertainty.
func (b *Bundle) thickness(s shape) float64 {
	var uncertainty space.Matrix
	for p, share := range s.share {
		uncertainty = uncertainty.Plus(share, b.inverse[p])
	}
	if !kernel.Cholesky(kernel.Wrap(3, 3, uncertainty[:])) {
		return 0
	}
	whiten := uncertainty.Inverse()
	white := whiten.Mul(s.covariance).Mul(whiten.T())
	values, _ := space.Eigen(white[:], 3)
	return values[0]
}

// lagged is the correlation of a residual with that of the frame before.
func (b *Bundle) lagged() float64 {
	products := make([]float64, len(b.Points))
	for i := 2; i < b.residual.Rows; i++ {
		kernel.MulAddElem(products, b.residual.Row(i), b.residual.Row(i-2))
	}
	fitted := 1.5 / float64(len(b.Cameras)) // what fitting a point takes from it
	return kernel.Dot(b.Weight, products)/(b.misfit()+1e-300) + fitted
}

// persistence is the number of frames that hold one frame's worth of news:
// 1 for noise, and more for residuals that last, as those of bending do.
func (b *Bundle) persistence() float64 {
	rho := min(max(b.lagged(), 0), 1)
	return min((1+rho)/(1-rho), float64(len(b.Cameras)))
}

// Sightings counts the frames in which point p is seen.
func (b *Bundle) Sightings(p int) int { return int(b.sightings[p]) }
