// Package simulate makes seeded sensor logs for examples, tests and benchmarks.
package simulate

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/noether/noether/series"
)

// A Log is a table of readings, one row after another.
type Log struct {
	Names  []string
	Values []float64
}

// New calls row for each row of a log with the named sensors.
func New(rows int, names []string, row func(t int) []float64) Log {
	l := Log{Names: names}
	for t := range rows {
		l.Values = append(l.Values, row(t)...)
	}
	return l
}

// Rows counts the rows.
func (l Log) Rows() int { return len(l.Values) / len(l.Names) }

// Row returns row t without copying it.
func (l Log) Row(t int) []float64 { return l.Values[t*len(l.Names):][:len(l.Names)] }

// Part returns the rows from and up to to, without copying them.
func (l Log) Part(from, to int) Log {
	return Log{l.Names, l.Values[from*len(l.Names) : to*len(l.Names)]}
}

// Map returns a copy in which change has replaced each reading.
func (l Log) Map(change func(t, sensor int, x float64) float64) Log {
	l.Values = slices.Clone(l.Values)
	for i, x := range l.Values {
		l.Values[i] = change(i/len(l.Names), i%len(l.Names), x)
	}
	return l
}

// Hide returns a copy with gaps where hidden says.
func (l Log) Hide(hidden func(t, sensor int) bool) Log {
	return l.Map(func(t, sensor int, x float64) float64 {
		if hidden(t, sensor) {
			return math.NaN()
		}
		return x
	})
}

// Scatter returns a copy that lacks a share of the readings, at random.
func (l Log) Scatter(share float64, seed uint64) Log {
	random := rand.New(rand.NewPCG(seed, 1))
	return l.Hide(func(int, int) bool { return random.Float64() < share })
}

// Source offers the log to a learner.
func (l Log) Source() series.Source {
	source, err := series.NewMatrix(l.Names, l.Values)
	if err != nil {
		panic(err)
	}
	return source
}

// Wander returns a function that steps through a random process of unit
// variance, which forgets its past over about so many steps.
func Wander(random *rand.Rand, memory float64) func() float64 {
	keep, x := math.Exp(-1/memory), random.NormFloat64()
	return func() float64 {
		x = keep*x + math.Sqrt(1-keep*keep)*random.NormFloat64()
		return x
	}
}

// PumpDay is the number of rows in a day of [Pump].
const PumpDay = 96

// Pump simulates a pump that serves a daily demand through a valve. Its
// sensors obey the affinity laws, and its bearing warms with the power drawn
// three rows before.
func Pump(rows int, seed uint64) Log {
	random := rand.New(rand.NewPCG(seed, 2))
	demand, throttle, weather := Wander(random, 12), Wander(random, 30), Wander(random, 300)
	noisy := func(x, sd float64) float64 { return x + sd*random.NormFloat64() }
	recent, warmth := [3]float64{20, 20, 20}, 20.0
	return New(rows, []string{"speed", "valve", "flow", "head", "power", "ambient", "bearing"}, func(t int) []float64 {
		day := 2 * math.Pi * float64(t) / PumpDay
		speed := 0.8 + 0.09*math.Sin(day-2) + 0.04*demand()
		valve := 0.65 + 0.25*math.Tanh(throttle()/1.5)
		flow := 160 * speed * valve / math.Sqrt(0.5+0.5*valve*valve)
		head := 70*speed*speed - 0.001*flow*flow
		power := 3 + flow*head/260
		ambient := 14 + 4*math.Sin(day-2.4) + 3*weather()
		warmth += 0.4 * (recent[t%3] - warmth)
		recent[t%3] = power
		return []float64{
			noisy(1800*speed, 3), noisy(100*valve, 0.3), noisy(flow, 0.6), noisy(head, 0.2),
			noisy(power, 0.15), noisy(ambient, 0.1), noisy(20+0.6*ambient+1.1*warmth, 0.1),
		}
	})
}

// Wide simulates a plant of many sensors. Each follows, through a curve, two
// of a set of hidden causes, of which there is one for every ten sensors.
func Wide(rows, sensors int, seed uint64) Log {
	random := rand.New(rand.NewPCG(seed, 3))
	steps := make([]func() float64, max(2, sensors/10))
	for i := range steps {
		steps[i] = Wander(random, 3+40*random.Float64())
	}
	type wiring struct {
		a, b         int
		weight, bend float64
	}
	wirings, names := make([]wiring, sensors), make([]string, sensors)
	for j := range wirings {
		wirings[j] = wiring{random.IntN(len(steps)), random.IntN(len(steps)), random.NormFloat64() / 2, random.Float64()}
		names[j] = "s" + strconv.Itoa(j)
	}
	causes, row := make([]float64, len(steps)), make([]float64, sensors)
	return New(rows, names, func(int) []float64 {
		for i, step := range steps {
			causes[i] = step()
		}
		for j, w := range wirings {
			x := causes[w.a] + w.weight*causes[w.b]
			row[j] = x + w.bend*math.Tanh(x) + 0.05*random.NormFloat64()
		}
		return row
	})
}
