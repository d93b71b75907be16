package monitor

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestHealthyLogHasNoEvents(t *testing.T) {
	m := simulate(1, 4000, plant).learn(t)
	log := simulate(2, 10000, plant)
	for name, log := range map[string]table{"whole": log, "holed": log.scatterGaps(0.2), "dead sensor": log.spoil(3, 0, len(log), missing)} {
		if events := log.events(m); len(events) > 0 {
			t.Errorf("%s: %+v", name, events)
		}
	}
}

func TestEventsHaveKindSizeAndSpan(t *testing.T) {
	if testing.Short() {
		t.Skip("heavy")
	}
	m, log := simulate(1, 4000, plant).learn(t), simulate(2, 1000, plant)
	random := rand.New(rand.NewPCG(3, 3))
	for j := range log[0] {
		sd := m.sensors[j].Scale
		for _, test := range []struct {
			kind       Kind
			rows, late int // late bounds the error of the start
			size       float64
			fault      func(int, float64) float64
		}{
			{Bias, 200, 0, 2 * sd, offset(2 * sd)},
			{Bias, 200, 8, -0.5 * sd, offset(-0.5 * sd)},
			{Drift, 200, 30, 2 * sd, func(i int, x float64) float64 { return x + float64(i)*sd/100 }},
			{Stuck, 200, 0, 0, func(int, float64) float64 { return log[300][j] }},
			{Noise, 200, 12, sd / 2, func(_ int, x float64) float64 { return x + random.NormFloat64()*sd/2 }},
			{Spike, 1, 0, 5 * sd, offset(5 * sd)},
			{Spike, 1, 0, 1e5 * sd, offset(1e5 * sd)},
		} {
			events := log.spoil(j, 300, 300+test.rows, test.fault).events(m)
			if len(events) != 1 {
				t.Errorf("sensor %d, kind %d, size %g: %+v", j, test.kind, test.size, events)
				continue
			}
			e := events[0]
			if e.Kind != test.kind || e.Sensor != j || e.Rival >= 0 || test.size != 0 && math.Abs(e.Size/test.size-1) > 0.25 ||
				math.Abs(float64(e.Start.Row-300)) > float64(test.late) || math.Abs(float64(int(e.End.Row)-299-test.rows)) > 5 && e.Kind != Noise || e.End.Row > 530 {
				t.Errorf("sensor %d, kind %d, size %g: %+v", j, test.kind, test.size, e)
			}
		}
	}
}

func TestTwoFaultsAtOnce(t *testing.T) {
	m, log := simulate(1, 4000, plant).learn(t), simulate(2, 800, plant)
	for a := range 8 {
		for b := range a {
			for _, delay := range []int{0, 50} {
				var named []int
				events := log.spoil(a, 300, 500, offset(2*m.sensors[a].Scale)).spoil(b, 300+delay, 500, offset(-2*m.sensors[b].Scale)).events(m)
				for _, e := range events {
					if e.Kind == Bias && e.Rival < 0 && e.End.Row > 490 {
						named = append(named, e.Sensor)
					}
				}
				if slices.Sort(named); len(events) != 2 || !slices.Equal(named, []int{b, a}) {
					t.Errorf("sensors %d and %d, %d rows apart: %+v", a, b, delay, events)
				}
			}
		}
	}
}

func TestLastingFaultsAreNotAbsorbed(t *testing.T) {
	m, log := simulate(1, 4000, plant).learn(t), simulate(2, 6000, plant)
	creep := func(i int, x float64) float64 { return x + float64(i)/4000 }
	for name, fault := range map[string]func(int, float64) float64{"bias": offset(0.7), "creep": creep} {
		events, verdicts := log.spoil(3, 500, 6000, fault).watch(m.NewTracker(Settings{}))
		if share(verdicts[3000:], Faulty) < 1 || slices.ContainsFunc(events, func(e Event) bool { return e.Sensor != 3 }) {
			t.Errorf("%s: %+v", name, events)
		}
	}
}

// shutdown moves every sensor far from where it has been.
func shutdown(m *Model, log table, start, end int) table {
	random := rand.New(rand.NewPCG(4, 4))
	for j, p := range m.sensors {
		log = log.spoil(j, start, end, func(int, float64) float64 { return p.Centre + p.Scale*(0.05*random.NormFloat64()-8) })
	}
	return log
}

func TestANewStateBlamesNoSensor(t *testing.T) {
	m, log := simulate(1, 4000, plant).learn(t), simulate(2, 1200, plant)
	row := 0
	lawful := simulate(2, 1200, func(a, b, c float64, noise func() float64) []float64 {
		if row++; row > 300 && row <= 700 {
			a, b = a+8, b+8
		}
		return plant(a, b, c, noise)
	})
	for name, log := range map[string]table{"shutdown": shutdown(m, log, 300, 700), "lawful": lawful} {
		events, verdicts := log.watch(m.NewTracker(Settings{}))
		if len(events) != 1 || events[0].Kind != Change || share(verdicts[310:700], Changed) < 0.99 || share(verdicts[800:], Healthy) < 1 {
			t.Errorf("%s: %+v", name, events)
		}
	}
}

func TestTwoSensorsThatDisagree(t *testing.T) {
	m, log := simulate(1, 4000, pair).learn(t), simulate(2, 1000, pair)
	events := log.spoil(1, 300, 1000, func(i int, x float64) float64 { return x + float64(i)/200 }).events(m)
	if len(events) != 1 || events[0].Rival != 1-events[0].Sensor {
		t.Errorf("nothing tells which drifts: %+v", events)
	}
	events = log.spoil(1, 300, 500, offset(5)).events(m)
	if len(events) != 1 || events[0].Sensor != 1 || events[0].Rival >= 0 {
		t.Errorf("a jump tells which is wrong: %+v", events)
	}
}

func TestFaultsInTheHistoryDoNotBlind(t *testing.T) {
	for name, history := range map[string]table{
		"short ones": simulate(1, 4000, plant).spoil(3, 500, 560, offset(3)).spoil(3, 2000, 2100, offset(-4)).spoil(3, 3300, 3301, offset(1e6)),
		"a long one": simulate(1, 4000, plant).spoil(3, 3100, 4000, offset(2)),
	} {
		m := history.learn(t)
		events := simulate(2, 1000, plant).spoil(3, 300, 500, offset(1)).events(m)
		if len(events) != 1 || events[0].Sensor != 3 || events[0].End.Row < 495 {
			t.Errorf("%s: %+v", name, events)
		}
		if own := history.events(m); !slices.ContainsFunc(own, func(e Event) bool { return e.Sensor == 3 && e.Kind == Bias }) {
			t.Errorf("%s, in the history itself: %+v", name, own)
		}
	}
}

func TestUsualBurstsAreNoFault(t *testing.T) {
	random, left := rand.New(rand.NewPCG(5, 5)), 0
	weather := func(a, b, c float64, noise func() float64) []float64 {
		rain, pump := 0.0, 0.0
		if left--; left > 0 {
			rain = math.Exp(random.NormFloat64())
		} else if random.IntN(150) == 0 {
			left = 8
		}
		if c > 1 {
			pump = 1
		}
		return append(plant(a, b, c, noise), rain, pump)
	}
	m := simulate(1, 4000, weather).learn(t)
	if events := simulate(2, 4000, weather).events(m); len(events) > 0 {
		t.Errorf("%+v", events)
	}
}

func TestAdaptationLearnsAChangedPlant(t *testing.T) {
	m := simulate(1, 4000, plant).learn(t)
	changed := simulate(3, 3000, func(a, b, c float64, noise func() float64) []float64 {
		row := plant(a, b, c, noise)
		row[3], row[4], row[5], row[6] = row[3]+0.8*c+2, row[4]+8*a-20, row[5]-b+2, row[6]-c+3
		return row
	})
	log := slices.Concat(simulate(2, 300, plant), changed[:2700])
	_, fixed := log.watch(m.NewTracker(Settings{}))
	tracker := m.NewTracker(Settings{HalfLife: 100})
	events, adapting := log.watch(tracker)
	if share(fixed[2000:], Changed) < 0.9 || share(adapting[300:350], Changed) < 0.9 || share(adapting[2000:], Healthy) < 1 {
		t.Errorf("changed: %.2f of late rows if fixed; %+v", share(fixed[2000:], Changed), events)
	}
	if rms, _ := changed[2700:].fillError(tracker, changed[2700:].spoil(3, 100, 300, missing)); rms > 0.25 {
		t.Errorf("the new relation fills with an error of %.2f", rms)
	}
}

func TestAdaptationHasItsHalfLife(t *testing.T) {
	m, log := simulate(1, 4000, pair).learn(t), simulate(2, 400, pair)
	tracker := m.NewTracker(Settings{HalfLife: 400, Threshold: 1e9})
	log.spoil(1, 0, 400, offset(1)).watch(tracker)
	if learned := tracker.learned[0][3] * m.sensors[1].Scale; math.Abs(learned-0.5) > 0.1 {
		t.Errorf("learned %.2f of an offset of 1 in one half-life", learned)
	}
}

func TestAdaptationShunsFillsAndBlamedSensors(t *testing.T) {
	m, log := simulate(1, 4000, plant).learn(t), simulate(2, 3000, plant)
	for name, fault := range map[string]func(int, float64) float64{"missing": missing, "biased": offset(2)} {
		tracker := m.NewTracker(Settings{HalfLife: 50})
		spoiled := log.spoil(3, 300, 3000, fault)
		spoiled[:300].watch(tracker)
		before := slices.Clone(tracker.learned[0])
		events, verdicts := spoiled[300:].watch(tracker)
		for i, weight := range tracker.learned[0][:8*9] {
			if (i/9 == 3 || i%9 == 1+3) && weight != before[i] {
				t.Errorf("%s: weight %d of law %d moved", name, i%9, i/9)
			}
		}
		if name == "biased" && share(verdicts, Faulty) < 1 {
			t.Errorf("the bias was blamed in %.2f of its rows: %v", share(verdicts, Faulty), events)
		}
	}
}

func TestAcceptARecalibration(t *testing.T) {
	m, log := simulate(1, 4000, plant).learn(t), simulate(2, 2000, plant)
	for name, recalibrate := range map[string]func(int, float64) float64{
		"offset": offset(3),
		"gain":   func(_ int, x float64) float64 { return 1.5*x + 4 },
	} {
		log, tracker := log.spoil(3, 200, 2000, recalibrate), m.NewTracker(Settings{})
		log[:500].watch(tracker)
		if _, ok := tracker.Accept(2); ok {
			t.Errorf("%s: accepted a sensor without a fault", name)
		}
		if e, ok := tracker.Accept(3); !ok || e.Start.Row != 200 {
			t.Errorf("%s: accepted %+v", name, e)
		}
		if events, _ := log[500:1800].watch(tracker); len(events) > 0 {
			t.Errorf("%s: afterwards %+v", name, events)
		}
		if rms, _ := log[1800:].fillError(tracker, log[1800:].spoil(3, 0, 200, missing)); rms > 0.2 {
			t.Errorf("%s: fills are %.2f from the new calibration", name, rms)
		}
	}
}
