package view

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/noether/noether/depth/internal/space"
	"github.com/noether/noether/internal/kernel"
)

const (
	mostTracks = 160 // more add nothing to a first estimate
	draws      = 48  // of four tracks; with 40% bad, all draws fail once in 800 times
	outlying   = 4   // times the median squared residual
)

// Factors describe the tracks of a window that move together: under any linear
// motion, track p is Centre + U·s_p, where the s_p have unit covariance.
type Factors struct {
	Window           // with only the points that fit
	Centre []float64 // x and y in each frame
	U      Matrix    // (2·frames)×3, with orthogonal columns, the longest first
	Left   float64   // the squared residual of a track, on average
	Lagged float64   // the correlation of a residual with that of the frame before
}

// Parallax returns the squared length of the last column of U, which is the
// motion that no flat object could show, and what noise alone would put there.
func (f Factors) Parallax() (found, noise float64) {
	for i := range f.U.Rows {
		found += f.U.At(i, 2) * f.U.At(i, 2)
	}
	n, d := float64(len(f.Points)-3), float64(f.U.Rows-2)
	edge := math.Sqrt(n) + math.Sqrt(d) // the largest singular value of unit noise
	return found, f.Left / (max(n-1, 1) * (d - 1)) * edge * edge
}

// subspace is an affine space of three dimensions among the tracks.
type subspace struct {
	tracks, centred, scores Matrix // a row for each track
	centre                  []float64
	basis                   Matrix // orthonormal rows
	left                    []float64
}

// Factor finds the factors of a window, of whose tracks most must be good.
func (v Views) Factor(w Window) Factors {
	points := Thin(w.Points, mostTracks)
	n, d := len(points), 2*(w.Hi-w.Lo)
	s := subspace{
		tracks: kernel.New[float64](n, d), centred: kernel.New[float64](n, d), scores: kernel.New[float64](n, 3),
		centre: make([]float64, d), basis: kernel.New[float64](3, d), left: make([]float64, n),
	}
	var gaps [][2]int
	for j, p := range points {
		v.bridged(s.tracks.Row(j), w, p)
		for t := w.Lo; t < w.Hi; t++ {
			if v.Seen.At(t, p) == 0 {
				gaps = append(gaps, [2]int{j, 2 * (t - w.Lo)}, [2]int{j, 2*(t-w.Lo) + 1})
			}
		}
	}
	s.leastMedian()
	rounds := 4
	if gaps != nil {
		rounds = 20
	}
	var good []int
	for range rounds {
		good = s.fitting()
		s.refit(good)
		for _, at := range gaps {
			j, i := at[0], at[1]
			fitted := space.Vector(s.scores.Row(j)).Dot(space.Vector{s.basis.At(0, i), s.basis.At(1, i), s.basis.At(2, i)})
			s.tracks.Set(j, i, s.centre[i]+fitted)
		}
	}

	f := Factors{Window: Window{Lo: w.Lo, Hi: w.Hi}, Centre: s.centre, U: kernel.New[float64](d, 3)}
	var moment space.Matrix
	kernel.MulAdd(s.centred, -1, s.scores, s.basis)
	for _, j := range good {
		f.Lagged += kernel.Dot(s.centred.Row(j)[2:], s.centred.Row(j)[:d-2]) / float64(len(good))
		f.Points = append(f.Points, points[j])
		f.Left += s.left[j] / float64(len(good))
		score := space.Vector(s.scores.Row(j))
		moment = moment.Plus(1/float64(len(good)), space.Outer(score, score))
	}
	f.Lagged = f.Lagged/(f.Left+1e-12) + 3/float64(d) // what the fit takes from it
	values, axes := space.Eigen(moment[:], 3)
	var mix space.Matrix
	for k := range 3 {
		kernel.Scale(mix[3*k:3*k+3], math.Sqrt(max(values[2-k], 0)), axes.Row(2-k))
	}
	mix = mix.T()
	kernel.MulTA(f.U, s.basis, kernel.Wrap(3, 3, mix[:]))
	return f
}

// majority is the residual within which more than half of the tracks lie,
// not counting the four that any subspace can meet.
func (s *subspace) majority() float64 {
	return space.Quantile(s.left, 0.5+2/float64(len(s.left)))
}

// leastMedian takes the span of the four tracks that fit the majority best.
func (s *subspace) leastMedian() {
	rng := rand.New(rand.NewPCG(1, 1))
	order := Range(0, s.tracks.Rows)
	through := func(four []int) {
		copy(s.centre, s.tracks.Row(four[3]))
		for k := range 3 {
			copy(s.basis.Row(k), s.tracks.Row(four[k]))
			kernel.Axpy(s.basis.Row(k), -1, s.centre)
		}
		s.project()
	}
	best, least := slices.Clone(order[:4]), math.Inf(1)
	for range draws {
		for i := range 4 {
			j := i + rng.IntN(len(order)-i)
			order[i], order[j] = order[j], order[i]
		}
		through(order)
		if left := s.majority(); left < least {
			least = left
			copy(best, order)
		}
	}
	through(best)
}

func (s *subspace) fitting() (good []int) {
	// A fit to few tracks follows their noise, which flatters them.
	limit := outlying*(1+8/float64(len(s.left)))*s.majority() + 1e-12
	for j, left := range s.left {
		if left <= limit {
			good = append(good, j)
		}
	}
	return good
}

// refit moves towards the principal subspace of some tracks.
func (s *subspace) refit(good []int) {
	clear(s.centre)
	for _, j := range good {
		kernel.Axpy(s.centre, 1/float64(len(good)), s.tracks.Row(j))
	}
	s.project()
	for range 2 {
		s.basis.Zero()
		for _, j := range good {
			for k, score := range s.scores.Row(j) {
				kernel.Axpy(s.basis.Row(k), score, s.centred.Row(j))
			}
		}
		s.project()
	}
}

// project makes the basis orthonormal, and sets the scores and residuals.
func (s *subspace) project() {
	for k := range 3 {
		row := s.basis.Row(k)
		for range 2 { // the second pass removes the rounding of the first
			for j := range k {
				kernel.Axpy(row, -kernel.Dot(row, s.basis.Row(j)), s.basis.Row(j))
			}
			kernel.Scale(row, 1/math.Sqrt(kernel.Dot(row, row)+1e-200), row)
		}
	}
	kernel.Copy(s.centred, s.tracks)
	for j := range s.left {
		kernel.Axpy(s.centred.Row(j), -1, s.centre)
	}
	kernel.MulTB(s.scores, s.centred, s.basis)
	kernel.RowDots(s.left, s.centred, s.centred)
	for j := range s.left {
		score := space.Vector(s.scores.Row(j))
		s.left[j] = max(s.left[j]-score.Dot(score), 0)
	}
}
