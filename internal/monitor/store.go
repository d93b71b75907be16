package monitor

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/noether/noether/internal/archive"
	"github.com/noether/noether/internal/kernel"
	"github.com/noether/noether/internal/sensor"
)

// flat is a model as it is stored. Weights are left out: they follow from the sums.
type flat struct {
	plant   []float64 // rows, ordered, and the plant's three limits
	norms   []float64
	panels  []int // members, owned and bends of each
	members []int
	bends   []int // target, a and b of each
	knots   []float64
	ridges  []float64 // of each panel: past, present, and one for each law
	sums    []float64 // the lower triangles
}

func (m *Model) flatten() flat {
	f := flat{plant: []float64{m.rows, 0, m.plant.Unrest, m.plant.Strain, m.plant.Frozen}}
	if m.ordered {
		f.plant[1] = 1
	}
	for c := range m.norms {
		for _, number := range m.norms[c].numbers() {
			f.norms = append(f.norms, *number)
		}
	}
	for i := range m.panels {
		p := &m.panels[i]
		f.panels, f.members = append(f.panels, len(p.members), p.owned, len(p.bends)), append(f.members, p.members...)
		for _, b := range p.bends {
			f.bends, f.knots = append(f.bends, b.target, b.a, b.b), append(f.knots, b.knot)
		}
		f.ridges = append(append(f.ridges, p.ridges.past, p.ridges.present), p.ridges.laws...)
		for k := range p.sums.Rows {
			f.sums = append(f.sums, p.sums.Row(k)[:k+1]...)
		}
	}
	return f
}

// checksum tells one model from another, for the sake of saved trackers.
func (m *Model) checksum() uint32 {
	f := m.flatten()
	data, _ := binary.Append(nil, binary.LittleEndian, slices.Concat(f.plant, f.norms, f.knots, f.ridges))
	return crc32.ChecksumIEEE(binary.LittleEndian.AppendUint32(data, uint32(len(m.sensors))))
}

// Arrays returns the model's entries for a model file, their names prefixed.
func (m *Model) Arrays(prefix string) []archive.Entry {
	f := m.flatten()
	return []archive.Entry{
		archive.Named(prefix+"plant", f.plant),
		archive.Named(prefix+"norms", f.norms, len(m.norms), len(new(norm).numbers())),
		archive.Named(prefix+"panels", f.panels, len(m.panels), 3),
		archive.Named(prefix+"members", f.members),
		archive.Named(prefix+"bends", f.bends, len(f.knots), 3),
		archive.Named(prefix+"knots", f.knots),
		archive.Named(prefix+"ridges", f.ridges),
		archive.Named(prefix+"sums", f.sums),
	}
}

// Stored reports whether an archive has a model under the prefix.
func Stored(z *archive.Zip, prefix string) bool { return z.Has(prefix + "plant") }

// Load reads what [Model.Arrays] wrote for the same sensors.
func Load(z *archive.Zip, prefix string, sensors sensor.Set) (*Model, error) {
	var problem error
	floats := func(name string, shape ...int) []float64 {
		values, err := archive.Get[float64](z, prefix+name, shape...)
		if slices.ContainsFunc(values, func(x float64) bool { return !known(x) }) {
			err = fmt.Errorf("%s%s holds a number that is not finite", prefix, name)
		}
		problem = errors.Join(problem, err)
		return values
	}
	ints := func(name string, shape ...int) []int {
		values, err := archive.Get[int](z, prefix+name, shape...)
		problem = errors.Join(problem, err)
		return values
	}
	f := flat{
		floats("plant", 5), floats("norms", sensors.Channels(), len(new(norm).numbers())),
		ints("panels", -1, 3), ints("members", -1), ints("bends", -1, 3),
		floats("knots", -1), floats("ridges", -1), floats("sums", -1),
	}
	if problem != nil {
		return nil, problem
	}
	m := &Model{sensors: sensors, rows: f.plant[0], ordered: f.plant[1] != 0, plant: plantNorm{f.plant[2], f.plant[3], f.plant[4]}}
	m.index()
	if min(m.rows, m.plant.Unrest, m.plant.Strain, m.plant.Frozen) <= 0 || !m.takeNorms(f.norms) || !m.takePanels(&f) {
		return nil, fmt.Errorf("the arrays under %q do not fit together", prefix)
	}
	for i := range m.panels {
		m.panels[i].solve(m.owner, m.ordered)
	}
	m.index()
	m.fingerprint = m.checksum()
	return m, nil
}

func (m *Model) takeNorms(values []float64) bool {
	m.norms = make([]norm, len(m.owner))
	for c := range m.norms {
		n := &m.norms[c]
		for _, number := range n.numbers() {
			*number, values = values[0], values[1:]
		}
		if min(n.Surprise, n.Scatter, slices.Min(n.Limit[:]), slices.Min(n.Reach[:]), 1-n.Gain, 1-n.Memory) <= 0 || n.Low > n.High ||
			n.Swell.Driver < 0 || n.Swell.Driver >= float64(len(m.norms)) {
			return false
		}
	}
	return true
}

// takePanels reports whether the arrays make panels that own each channel once.
func (m *Model) takePanels(f *flat) bool {
	owners := make([]int, len(m.owner))
	for sizes := range slices.Chunk(f.panels, 3) {
		d, owned, bends := sizes[0], sizes[1], sizes[2]
		if owned < 1 || d < owned || d > min(len(f.members), widestPanel) || bends < 0 ||
			bends > min(len(f.knots), len(f.bends)/3) || 2+owned > len(f.ridges) {
			return false
		}
		p := panel{members: take(&f.members, d), owned: owned}
		for i, c := range p.members {
			if c < 0 || c >= len(owners) || slices.Index(p.members, c) != i {
				return false
			}
			if i < owned {
				owners[c]++
			}
		}
		last := 0
		for _, knot := range take(&f.knots, bends) {
			places := take(&f.bends, 3)
			b := bend{places[0], places[1], places[2], knot}
			if b.target < last || b.target >= owned || b.a < 0 || b.a >= d || b.b < noFactor || b.b >= d {
				return false
			}
			p.bends, last = append(p.bends, b), b.target
		}
		penalties, n := take(&f.ridges, 2+owned), p.stacked()
		if slices.Min(penalties) < 0 || n*(n+1)/2 > len(f.sums) {
			return false
		}
		p.ridges, p.sums = ridges{penalties[0], penalties[1], penalties[2:]}, kernel.New[float64](n, n)
		for i := range n {
			for k, sum := range take(&f.sums, i+1) {
				p.sums.Set(i, k, sum)
				p.sums.Set(k, i, sum)
			}
		}
		m.panels = append(m.panels, p)
	}
	return !slices.ContainsFunc(owners, func(n int) bool { return n != 1 })
}

// take cuts n values from the front of a slice.
func take[T int | float64](values *[]T, n int) []T {
	front := (*values)[:n:n]
	*values = (*values)[n:]
	return front
}
