package simulate

import (
	"math"
	"math/rand/v2"
)

// rounded is what a logger with the given resolution writes.
func rounded(x, step float64) float64 { return math.Round(x/step) * step }

// Weather simulates a station that reports every half hour, with showers, gusts,
// a vane that wraps and a light sensor that rests at night.
func Weather(rows int, seed uint64) Log {
	random := rand.New(rand.NewPCG(seed, 4))
	front, airMass, damp, cloud := Wander(random, 150), Wander(random, 200), Wander(random, 60), Wander(random, 20)
	breeze, veer := Wander(random, 25), Wander(random, 80)
	read := func(x, sd, step float64) float64 { return rounded(x+sd*random.NormFloat64(), step) }
	warmth, soil := 0.0, 12.0
	names := []string{"air", "dew", "humidity", "pressure", "sun", "wind", "gust", "vane", "rain", "soil"}
	return New(rows, names, func(t int) []float64 {
		low := front()
		cover := 1 / (1 + math.Exp(-1.5*cloud()-low))
		sun := 800 * max(math.Sin(2*math.Pi*float64(t)/48), 0) * (1 - 0.75*cover)
		warmth += 0.2 * (sun/70 - warmth)
		air := 10 + 3*airMass() + warmth
		dew := air - (1+0.7*warmth)*math.Exp(0.4*damp()-0.5*cover)
		humidity := 100 * math.Exp(17.6*dew/(243+dew)-17.6*air/(243+air))
		wind, rain := 3*math.Exp(0.45*breeze()+0.2*low+0.1*random.NormFloat64()), 0.0
		if cover > 0.9 && random.Float64() < 0.6 {
			rain = rounded(0.6*random.ExpFloat64(), 0.2)
		}
		soil += 0.03 * (air - soil)
		return []float64{
			read(air, 0.1, 0.1), read(dew, 0.1, 0.1), min(read(humidity, 0.5, 1), 100), read(1013-8*low, 0.1, 0.1),
			read(sun, 0.02*sun, 1), rounded(wind, 0.1), rounded(wind*(1.3+0.15*random.ExpFloat64()), 0.1),
			math.Mod(read(950+70*veer(), 8, 1), 360), rain, read(soil, 0.03, 0.1),
		}
	})
}

// Batch simulates a vessel that is filled, heated to one of three set-points
// and drained, with pauses of any length between.
func Batch(rows int, seed uint64) Log {
	const idle, filling, cooking, draining = 0, 1, 2, 3
	random := rand.New(rand.NewPCG(seed, 5))
	read := func(x, sd, step float64) float64 { return rounded(x+sd*random.NormFloat64(), step) }
	room := Wander(random, 400)
	phase, left, recipe, level, product, jacket := idle, 10, 60.0, 0.0, 20.0, 20.0
	names := []string{"setpoint", "pump", "stirrer", "inflow", "level", "weight", "product", "jacket", "pressure", "current", "room"}
	return New(rows, names, func(int) []float64 {
		if left--; left == 0 {
			phase = (phase + 1) % 4
			left = []int{5 + random.IntN(40), 18 + random.IntN(5), 50 + random.IntN(30), 15}[phase]
			recipe = 60 + 10*float64(random.IntN(3))
		}
		setpoint, pump, stirrer, ambient := 20.0, 0.0, 0.0, 21+2*room()
		switch phase {
		case filling:
			pump, level = 1, level+4
		case cooking:
			setpoint, stirrer = recipe, 1
		case draining:
			level = max(level-7, 0)
		}
		jacket += 0.25 * (setpoint + 0.5*(setpoint-product) - jacket)
		product += 0.1*(jacket-product) + 0.005*(ambient-product)
		return []float64{
			setpoint, pump, stirrer, read(40*pump, 0.5*pump, 0.1), read(level, 0.3, 0.1), read(300+9.5*level, 2, 1),
			read(product, 0.1, 0.1), read(jacket, 0.2, 0.1), read(1+0.008*level+0.02*math.Exp(product/22), 0.005, 0.01),
			read(0.4+3*pump+stirrer*(2+level/30), 0.05, 0.1), read(ambient, 0.05, 0.5),
		}
	})
}

// Metered is [Pump] with coarse readings, and with counters of the energy and
// the volume so far.
func Metered(rows int, seed uint64) Log {
	pump, energy, volume := Pump(rows, seed), 52000.0, 810000.0
	steps := []float64{10, 1, 1, 1, 0.5, 1, 0.5}
	return New(rows, append(pump.Names, "energy", "volume"), func(t int) []float64 {
		row := pump.Row(t)
		energy, volume = energy+row[4]/4, volume+row[2]/4
		for j, step := range steps {
			row[j] = rounded(row[j], step)
		}
		return append(row[:len(steps):len(steps)], math.Floor(energy), math.Floor(volume))
	})
}

// Assays simulates a laboratory's table of unrelated water samples, whose
// concentrations are skewed.
func Assays(rows int, seed uint64) Log {
	random := rand.New(rand.NewPCG(seed, 6))
	read := func(x float64) float64 { return x * (1 + 0.02*random.NormFloat64()) }
	names := []string{"sodium", "chloride", "calcium", "magnesium", "hardness", "alkalinity", "conductivity", "ph"}
	return New(rows, names, func(int) []float64 {
		salt, lime := math.Exp(0.6*random.NormFloat64()), math.Exp(0.4*random.NormFloat64())
		magnesium := 8 * math.Sqrt(lime*salt) * math.Exp(0.2*random.NormFloat64())
		return []float64{
			read(23 * salt), read(35 * salt), read(40 * lime), read(magnesium), read(100*lime + 4.1*magnesium),
			read(120 * lime), read(125*salt + 200*lime + 8*magnesium), 7.4 + 0.5*math.Log(lime) + 0.1*random.NormFloat64(),
		}
	})
}
