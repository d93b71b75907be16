// Package livetest simulates a plant for the tests and benchmarks of streams.
package livetest

import (
	"context"
	"math"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/noether/noether"
	"github.com/noether/noether/series"
)

// Start is the time of row 0. A row follows every minute.
var Start = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)

// Stamp spells the time of a row.
func Stamp(row int) string {
	return Start.Add(time.Duration(row) * time.Minute).Format("2006-01-02T15:04:05")
}

// A Plant has sensors s0, s1, … that two hidden loads drive.
type Plant struct {
	Sensors int
	Seed    uint64
	Gaps    float64 // the share of readings that are missing
	// Disturb, if set, may change a row's readings.
	Disturb func(row int, readings []float64)
}

// Names lists the sensors.
func (p Plant) Names() []string {
	names := make([]string, p.Sensors)
	for j := range names {
		names[j] = "s" + strconv.Itoa(j)
	}
	return names
}

// Readings returns one row after another.
func (p Plant) Readings(rows int) []float64 {
	random := rand.New(rand.NewPCG(p.Seed, 1))
	values := make([]float64, rows*p.Sensors)
	var a, b float64
	for i := range rows {
		a, b = 0.95*a+0.3*random.NormFloat64(), 0.9*b+0.4*random.NormFloat64()
		row := values[i*p.Sensors:][:p.Sensors]
		for j := range row {
			sin, cos := math.Sincos(0.7*float64(j) + 0.3)
			row[j] = 10*float64(j+1) + 3*(cos*a+sin*b) + 0.05*random.NormFloat64()
		}
		if p.Disturb != nil {
			p.Disturb(i, row)
		}
		for j := range row {
			if row[j] = math.Round(row[j]*1e3) / 1e3; random.Float64() < p.Gaps {
				row[j] = math.NaN()
			}
		}
	}
	return values
}

// Lines returns rows as lines of JSON, each with its line end. They name the
// device unless it is empty.
func (p Plant) Lines(device string, rows int) []string {
	names, values, lines := p.Names(), p.Readings(rows), make([]string, rows)
	for i := range lines {
		line := []byte(`{"time":"` + Stamp(i) + `"`)
		if device != "" {
			line = strconv.AppendQuote(append(line, `,"device":`...), device)
		}
		for j, name := range names {
			line = append(line, `,"`+name+`":`...)
			if x := values[i*p.Sensors+j]; math.IsNaN(x) {
				line = append(line, "null"...)
			} else {
				line = strconv.AppendFloat(line, x, 'f', -1, 64)
			}
		}
		lines[i] = string(line) + "}\n"
	}
	return lines
}

// timed gives a matrix the plant's step.
type timed struct{ *series.Matrix }

func (t timed) Layout() series.Layout {
	layout := t.Matrix.Layout()
	layout.Step = time.Minute
	return layout
}

// Model learns from so many of the plant's rows. It panics on an error.
func (p Plant) Model(rows int) *noether.Model {
	matrix, err := series.NewMatrix(p.Names(), p.Readings(rows))
	if err != nil {
		panic(err)
	}
	model, err := noether.Learn(context.Background(), timed{matrix}, noether.Config{})
	if err != nil {
		panic(err)
	}
	return model
}
