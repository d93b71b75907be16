package transport_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/noether/noether/transport"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 1)) }

func row(values ...float64) *mat.Dense { return mat.NewDense(1, len(values), values) }

func normal(rng *rand.Rand, n int, size float64) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = size * rng.NormFloat64()
	}
	return values
}

func noisy(rng *rand.Rand, s transport.Set, size float64) transport.Set {
	s.Data = floats.AddTo(make([]float64, len(s.Data)), s.Data, normal(rng, len(s.Data), size))
	return s
}

// sparse draws coefficients up to the given sizes, of which at most active are not zero.
func sparse(rng *rand.Rand, active int, sizes ...float64) []float64 {
	c := make([]float64, len(sizes))
	for range active {
		m := rng.IntN(len(c))
		c[m] = sizes[m] * (2*rng.Float64() - 1)
	}
	return c
}

// exponential is gonum's exp(Σ c·Ψ).
func exponential(operators []*mat.Dense, c []float64) *mat.Dense {
	n, _ := operators[0].Dims()
	a, term := mat.NewDense(n, n, nil), new(mat.Dense)
	for m, op := range operators {
		term.Scale(c[m], op)
		a.Add(a, term)
	}
	term.Exp(a)
	return term
}

// spin holds the rotations about x, y and z, and growth.
var spin = []*mat.Dense{
	mat.NewDense(3, 3, []float64{0, 0, 0, 0, 0, -1, 0, 1, 0}),
	mat.NewDense(3, 3, []float64{0, 0, 1, 0, 0, 0, -1, 0, 0}),
	mat.NewDense(3, 3, []float64{0, -1, 0, 1, 0, 0, 0, 0, 0}),
	mat.NewDense(3, 3, []float64{1, 0, 0, 0, 1, 0, 0, 0, 1}),
}

// planar holds rotation, two shifts, scale and shear of (x, y, 1).
var planar = []*mat.Dense{
	mat.NewDense(3, 3, []float64{0, -1, 0, 1, 0, 0, 0, 0, 0}),
	mat.NewDense(3, 3, []float64{0, 0, 1, 0, 0, 0, 0, 0, 0}),
	mat.NewDense(3, 3, []float64{0, 0, 0, 0, 0, 1, 0, 0, 0}),
	mat.NewDense(3, 3, []float64{1, 0, 0, 0, 1, 0, 0, 0, 0}),
	mat.NewDense(3, 3, []float64{0, 1, 0, 1, 0, 0, 0, 0, 0}),
}

func randomOperators(rng *rand.Rand, count, n int) []*mat.Dense {
	operators := make([]*mat.Dense, count)
	for m := range operators {
		operators[m] = mat.NewDense(n, n, normal(rng, n*n, 1/float64(n)))
	}
	return operators
}

// movedPairs moves Gaussian items by coefficients from draw.
func movedPairs(rng *rand.Rand, shape transport.Shape, pairs int, operators []*mat.Dense, draw func() []float64) (before, after transport.Set) {
	before = transport.Set{Shape: shape, Data: normal(rng, pairs*shape.Len(), 1)}
	after = transport.Set{Shape: shape, Data: make([]float64, len(before.Data))}
	for p := range pairs {
		points := max(shape.Points, 1)
		mat.NewDense(points, shape.Values, after.Item(p)).Mul(
			mat.NewDense(points, shape.Values, before.Item(p)), exponential(operators, draw()).T())
	}
	return before, after
}

// A picture is a sum of Gaussian spots, so it can be drawn exactly in any pose.
// Its coordinates are pixels from the centre.
type picture [][4]float64 // x, y, width, height

func randomPicture(rng *rand.Rand, radius float64, spots int) picture {
	p := make(picture, spots)
	for i := range p {
		r, angle := radius*math.Sqrt(rng.Float64()), 2*math.Pi*rng.Float64()
		p[i] = [4]float64{r * math.Cos(angle), r * math.Sin(angle), 1.1 + 0.4*rng.Float64(), 0.5 + 0.5*rng.Float64()}
	}
	return p
}

// A source says where the pixel at (x, y) comes from.
type source func(x, y float64) (float64, float64)

// pose moves by the coefficients of the planar operators.
func pose(c ...float64) source {
	c = append(slices.Clone(c), make([]float64, len(planar)-len(c))...)
	floats.Scale(-1, c)
	e := exponential(planar, c).RawMatrix().Data
	return func(x, y float64) (float64, float64) { return e[0]*x + e[1]*y + e[2], e[3]*x + e[4]*y + e[5] }
}

// drawOn appends the picture to a set. Each channel shows other spots.
func (p picture) drawOn(s *transport.Set, from source) {
	shape := s.Shape
	for i := range shape.Height * shape.Width {
		x, y := from(float64(i%shape.Width)-float64(shape.Width-1)/2, float64(i/shape.Width)-float64(shape.Height-1)/2)
		s.Data = append(s.Data, make([]float64, shape.Values)...)
		for k, spot := range p {
			if d := ((x-spot[0])*(x-spot[0]) + (y-spot[1])*(y-spot[1])) / (2 * spot[2] * spot[2]); d < 16 {
				s.Data[len(s.Data)-1-k%shape.Values] += spot[3] * math.Exp(-d)
			}
		}
	}
}

func (p picture) draw(shape transport.Shape, from source) transport.Set {
	s := transport.Set{Shape: shape}
	p.drawOn(&s, from)
	return s
}

var small = transport.Images(24, 24, 1)

// picturePairs draws random pictures before and after a motion.
func picturePairs(rng *rand.Rand, shape transport.Shape, pairs int, motion func() source) (before, after transport.Set) {
	before.Shape, after.Shape = shape, shape
	still := pose()
	for range pairs {
		p := randomPicture(rng, 0.3*float64(min(shape.Height, shape.Width)), shape.Height/2)
		p.drawOn(&before, still)
		p.drawOn(&after, motion())
	}
	return before, after
}

func always(s source) func() source { return func() source { return s } }

func learn(tb testing.TB, before, after transport.Set, config transport.Config) *transport.Model {
	tb.Helper()
	model, err := transport.Learn(tb.Context(), must(transport.Paired(before, after)), config)
	if err != nil {
		tb.Fatal(err)
	}
	return model
}

func wantKinds(t *testing.T, model *transport.Model, want ...transport.Kind) {
	t.Helper()
	var got []transport.Kind
	for _, op := range model.Info().Operators {
		got = append(got, op.Kind)
	}
	if !slices.Equal(got, want) {
		t.Fatalf("got %v, want %v; notes: %v", model.Info().Operators, want, model.Info().Notes)
	}
}

func wantNear(t *testing.T, what string, got, want []float64, tolerance float64) {
	t.Helper()
	if len(got) != len(want) || !(floats.Distance(got, want, math.Inf(1)) <= tolerance) {
		t.Errorf("%s: got %.4g, want %.4g within %g", what, got[:min(len(got), 12)], want[:min(len(want), 12)], tolerance)
	}
}

// wantOperators matches each true operator to a learned one by their cosine.
func wantOperators(t *testing.T, model *transport.Model, want []*mat.Dense, least float64) {
	t.Helper()
	got := must(model.Matrices())
	if len(got) != len(want) {
		t.Fatalf("found %d operators, want %d", len(got), len(want))
	}
	for m, op := range want {
		best := 0.0
		for _, found := range got {
			best = max(best, math.Abs(floats.Dot(op.RawMatrix().Data, found.RawMatrix().Data))/mat.Norm(op, 2)/mat.Norm(found, 2))
		}
		if best < least {
			t.Errorf("operator %d: best cosine %.5f", m, best)
		}
	}
}

func skipIfShort(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("heavy on arithmetic")
	}
}

func wantNote(t *testing.T, model *transport.Model, text string) {
	t.Helper()
	if notes := strings.Join(model.Info().Notes, " "); !strings.Contains(notes, text) {
		t.Errorf("no %q in the notes %q", text, notes)
	}
}
