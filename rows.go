package noether

import (
	"context"
	"math"
	"slices"

	"github.com/noether/noether/internal/blend"
	"github.com/noether/noether/series"
)

// A chunk is a copy of some of a source's rows.
type chunk struct {
	width  int
	values []float64
	absent []int
	times  []int64
}

func (c *chunk) len() int { return len(c.absent) }

func (c *chunk) row(i int) []float64 { return c.values[i*c.width:][:c.width] }

// block views the rows from and up to to.
func (c *chunk) block(from, to int) series.Block {
	b := series.Block{Rows: to - from, Values: c.values[from*c.width : to*c.width], Absent: c.absent[from:to]}
	if len(c.times) == c.len() {
		b.Times = c.times[from:to]
	}
	return b
}

// add copies the block's rows from and up to to.
func (c *chunk) add(b series.Block, from, to int) {
	c.values = append(c.values, b.Values[from*c.width:to*c.width]...)
	if b.Absent != nil {
		c.absent = append(c.absent, b.Absent[from:to]...)
	} else {
		c.absent = append(c.absent, make([]int, to-from)...)
	}
	if b.Times != nil {
		c.times = append(c.times, b.Times[from:to]...)
	}
}

// addRow copies the block's row i, after a break unless it follows on.
func (c *chunk) addRow(b series.Block, i int, follows bool) {
	if c.add(b, i, i+1); !follows {
		c.absent[c.len()-1] = series.Break
	}
}

// part copies the rows from and up to to.
func (c *chunk) part(from, to int) *chunk {
	part := &chunk{width: c.width}
	part.add(c.block(0, c.len()), from, to)
	return part
}

// source offers the chunk as a log of the given layout.
func (c *chunk) source(layout series.Layout) series.Source {
	layout.Rows = c.len()
	return chunkSource{layout, c.block(0, c.len())}
}

type chunkSource struct {
	layout series.Layout
	block  series.Block
}

func (s chunkSource) Layout() series.Layout { return s.layout }

func (s chunkSource) Scan(_ context.Context, visit func(series.Block) error) error {
	return visit(s.block)
}

func (c *chunk) column(j int) []float64 {
	column := make([]float64, c.len())
	for i := range column {
		column[i] = c.values[i*c.width+j]
	}
	return column
}

// known reports whether x is a reading: neither NaN nor infinite.
func known(x float64) bool { return x-x == 0 }

// Up to this many absent rows are treated as rows of gaps, and more as a break.
const mostAbsent = 12

// encode turns a chunk into channels. The columns give each of the model's
// sensors its place in the chunk, or -1. It also returns each row's place in
// the stretch, which makes room for absent rows.
func (m *Model) encode(c *chunk, columns []int, keepTime bool) (s blend.Stretch, places []int) {
	places, s.Age = make([]int, c.len()), make([]int32, 0, c.len())
	timed, age := len(c.times) == c.len(), int32(0)
	for i, absent := range c.absent {
		if i == 0 || absent < 0 || absent > mostAbsent || absent > 0 && !keepTime {
			absent, age = 0, 0
		}
		for left := absent; left >= 0; left-- {
			s.Age = append(s.Age, age)
			age++
			if timed {
				s.Times = append(s.Times, c.times[i]-int64(left)*int64(m.step))
			}
		}
		places[i] = len(s.Age) - 1
	}
	s.Traces = blend.NewTraces(len(m.owners), s.Rows())
	for i := range s.Traces.Data {
		s.Traces.Data[i] = math.NaN()
	}
	var channels [2]float64
	for j, column := range columns {
		p := &m.profiles[j]
		if column < 0 || p.Channels() == 0 {
			continue
		}
		first, last := s.Traces.Row(m.firstChannel[j]), s.Traces.Row(m.firstChannel[j]+p.Channels()-1)
		for i, t := range places {
			p.Encode(channels[:], c.values[i*c.width+column])
			last[t] = channels[1]
			first[t] = channels[0]
		}
	}
	return s, places
}

// decode returns sensor j's value at row t of some channels.
func (m *Model) decode(traces blend.Traces, j, t int) float64 {
	var channels [2]float64
	for i := range m.profiles[j].Channels() {
		channels[i] = traces.At(m.firstChannel[j]+i, t)
	}
	return m.profiles[j].Decode(channels[:])
}

// indices returns where each name stands among the others, or -1.
func indices(names, among []string) []int {
	places := make(map[string]int, len(among))
	for i, name := range slices.Backward(among) {
		places[name] = i + 1
	}
	found := make([]int, len(names))
	for j, name := range names {
		found[j] = places[name] - 1
	}
	return found
}
