package link

import (
	"slices"

	"github.com/noether/noether/internal/kernel"
)

// Sums are the weighted co-activations Σ ω φ φᵀ of a list of terms. They are
// plain data: to restore them, copy the stored Products into [NewSums].
// Several goroutines may solve at once, but only one may add.
type Sums struct {
	Terms []Term
	// Products is the lower triangle, row after row. Feature 0 is the constant
	// 1, and each term's features follow in order.
	Products []float64

	first  []int // each term's first feature
	active []feature
}

// NewSums returns empty sums over terms.
func NewSums(terms []Term) *Sums {
	s := &Sums{Terms: terms, first: make([]int, len(terms))}
	n := 1
	for k := range terms {
		s.first[k] = n
		n += terms[k].Size()
	}
	s.Products = make([]float64, triangle(n))
	return s
}

func triangle(i int) int { return i * (i + 1) / 2 }

// Weight is the total weight of the rows added.
func (s *Sums) Weight() float64 { return s.Products[0] }

// AddRow adds one row's co-activations. It skips a row that gives any term a
// NaN or infinite activity.
func (s *Sums) AddRow(row []float64, weight float64) {
	active := s.active[:0]
	active = append(active, feature{0, 1})
	for k := range s.Terms {
		active = s.Terms[k].activate(active, s.first[k], row)
	}
	s.active = active
	energy := weight
	for _, a := range active {
		energy += a.level * a.level
	}
	if !finite(energy) {
		return
	}
	for k, a := range active {
		products, level := s.Products[triangle(a.index):], weight*a.level
		for _, b := range active[:k+1] {
			products[b.index] += level * b.level
		}
	}
}

// Add adds factor times other sums over the same terms; -1 takes a fold out.
func (s *Sums) Add(other *Sums, factor float64) { kernel.Axpy(s.Products, factor, other.Products) }

// Scale multiplies the weight of every row so far by factor.
func (s *Sums) Scale(factor float64) {
	for i := range s.Products {
		s.Products[i] *= factor
	}
}

// Clone returns an independent copy.
func (s *Sums) Clone() *Sums {
	return &Sums{Terms: s.Terms, Products: slices.Clone(s.Products), first: s.first}
}

// mean is the weighted mean of the product of two features.
func (s *Sums) mean(i, j int) float64 {
	return s.Products[triangle(max(i, j))+min(i, j)] / s.Products[0]
}

func (s *Sums) covariance(i, j int) float64 { return s.mean(i, j) - s.mean(i, 0)*s.mean(j, 0) }

// features lists the features of the numbered terms.
func (s *Sums) features(terms []int) []int {
	var features []int
	for _, k := range terms {
		for i := range s.Terms[k].Size() {
			features = append(features, s.first[k]+i)
		}
	}
	return features
}

// SquaredError is the weighted mean squared error, over the rows in s, of a link
// that [Sums.Solve] gave for this target and these inputs, as a rule from other
// rows' sums over the same terms. It is NaN if s is empty.
func (s *Sums) SquaredError(l *Link, target int, inputs []int) float64 {
	features := append(s.features(inputs), 0, s.first[target])
	weights := append(slices.Concat(l.Tables...), l.Bias-s.Terms[target].Origin, -1)
	sum := 0.0
	for a, i := range features {
		row := weights[a] * s.mean(i, i) / 2
		for b, j := range features[:a] {
			row += weights[b] * s.mean(i, j)
		}
		sum += 2 * weights[a] * row
	}
	return max(sum, 0)
}
