package monitor

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/noether/noether/internal/archive"
	"github.com/noether/noether/series"
)

func TestFillsAreCloseAndIntervalsHonest(t *testing.T) {
	m, log := simulate(1, 4000, plant).learn(t), simulate(2, 4000, plant)
	for name, test := range map[string]struct {
		holed table
		most  float64
	}{
		"scattered": {log.scatterGaps(0.2), 0.45},
		"curved":    {log.spoil(7, 0, 4000, missing), 0.13},
	} {
		rms, covered := log.fillError(m.NewTracker(Settings{}), test.holed)
		if rms > test.most || covered < 0.86 || covered > 0.97 {
			t.Errorf("%s: error %.3f, %.3f inside the intervals", name, rms, covered)
		}
	}
}

func TestAProductInRowsWithoutOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	power := func(_, _, _ float64, noise func() float64) []float64 {
		a, b := random.NormFloat64(), random.NormFloat64()
		return []float64{a, b, a*b + noise()}
	}
	h := simulate(1, 2000, power).history(nil)
	h.Ordered = false
	log := simulate(2, 500, power)
	if rms, _ := log.fillError(mustLearn(t, h, Config{}).NewTracker(Settings{}), log.spoil(2, 0, 500, missing)); rms > 0.08 {
		t.Errorf("error %.3f", rms)
	}
}

func TestAHeadingThatWraps(t *testing.T) {
	vane := func(a, b, c float64, noise func() float64) []float64 {
		return append(plant(a, b, c, noise)[:7], a+noise(), math.Mod(720+25*(a+noise()), 360))
	}
	m, log := simulate(1, 4000, vane).learn(t), simulate(2, 1000, vane)
	if rms, _ := log.fillError(m.NewTracker(Settings{}), log.spoil(8, 100, 1000, missing)); rms > 8 {
		t.Errorf("error of %.1f degrees", rms)
	}
	events := log.spoil(8, 300, 500, func(_ int, x float64) float64 { return math.Mod(x+90, 360) }).events(m)
	if len(events) != 1 || events[0].Sensor != 8 || math.Abs(events[0].Size-90) > 15 {
		t.Errorf("%+v", events)
	}
}

func TestAbsentRowsAndBreaksRaiseNoAlarm(t *testing.T) {
	tracker, log := simulate(1, 4000, plant).learn(t).NewTracker(Settings{}), simulate(2, 8000, plant)
	for i, n := 0, 0; i < len(log); i, n = i+1, n+1 {
		absent := 0
		if n%20 == 19 {
			absent = []int{1, 10, 100, series.Break}[n/20%4]
			if i += max(absent, -200*absent); i >= len(log) {
				break
			}
		}
		if result := tracker.Step(log[i], 0, absent); result.Alarm {
			t.Fatalf("row %d after %d absent: %+v", i, absent, result)
		}
	}
}

// wide returns a plant of 8·n sensors.
func wide(seed uint64, rows, n int) table {
	log := make(table, rows)
	for k := range n {
		for i, row := range simulate(seed+100*uint64(k), rows, plant) {
			log[i] = append(log[i], row...)
		}
	}
	return log
}

func TestWideLogsAndLinks(t *testing.T) {
	if testing.Short() {
		t.Skip("heavy")
	}
	h, log := wide(1, 1500, 10).history(nil), wide(2, 600, 10)
	linked := h
	for j := range 80 {
		linked.Neighbours = append(linked.Neighbours, []int{j&^7 + (j+1)%8, j&^7 + (j+2)%8, j&^7 + (j+6)%8, j&^7 + (j+7)%8})
	}
	for name, h := range map[string]History{"wide": h, "linked": linked} {
		m := mustLearn(t, h, Config{})
		if events := log.spoil(43, 300, 400, offset(3)).events(m); len(events) != 1 || events[0].Sensor != 43 {
			t.Errorf("%s: %+v", name, events)
		}
		for _, k := range m.Witnesses(43) {
			if k/8 != 5 || h.Neighbours != nil && !slices.Contains(h.Neighbours[43], k) {
				t.Errorf("%s: sensor %d is a witness", name, k)
			}
		}
	}
}

func TestGoingOnFromAnEarlierModel(t *testing.T) {
	first := simulate(1, 3000, plant).learn(t)
	m := mustLearn(t, simulate(3, 30, plant).history(first.sensors), Config{Earlier: first})
	events := simulate(2, 1000, plant).spoil(3, 300, 500, offset(1)).events(m)
	if m.rows != 3030 || len(events) != 1 || events[0].Sensor != 3 {
		t.Errorf("%g rows, %+v", m.rows, events)
	}
}

func TestGoingOnKeepsBothPlantsHealthy(t *testing.T) {
	worn := func(a, b, c float64, noise func() float64) []float64 {
		row := plant(a, b, c, noise)
		row[3], row[5] = 0.85*row[3]+0.3, row[5]+0.2*b
		return row
	}
	first := simulate(1, 4000, plant).learn(t)
	m := mustLearn(t, simulate(3, 2000, worn).history(first.sensors), Config{Earlier: first})
	for name, log := range map[string]table{"old": simulate(2, 2000, plant), "new": simulate(4, 2000, worn)} {
		if events := log.spoil(1, 300, 500, offset(2)).events(m); len(events) != 1 || events[0].Sensor != 1 {
			t.Errorf("%s: %+v", name, events)
		}
	}
}

func TestOddHistoriesGiveFiniteResults(t *testing.T) {
	row := 0
	odd := func(a, b, _ float64, noise func() float64) []float64 {
		rare := math.NaN()
		if row++; row%25 == 1 {
			rare = a + b
		}
		return []float64{a, a, 7, math.NaN(), math.Floor(min(max(b, 0), 1)), rare, 1e100 * (b + noise())}
	}
	for _, rows := range []int{1, 2, 10, 500} {
		for _, columns := range [][2]int{{0, 7}, {0, 1}, {2, 4}} {
			log := simulate(1, rows+300, odd)
			for i := range log {
				log[i] = log[i][columns[0]:columns[1]]
			}
			m := reload(t, log[:rows].learn(t))
			tracker := m.NewTracker(Settings{HalfLife: 20})
			for i, row := range log[rows:].scatterGaps(0.3).spoil(0, 100, 110, offset(1e130)).spoil(0, 120, 121, offset(math.Inf(1))) {
				r := tracker.Step(row, 0, 0)
				for j, x := range r.Values {
					if m.sensors[j].Count > 0 && !(r.Low[j] <= x && x <= r.High[j] && known(r.High[j]-r.Low[j]) && known(r.Score)) {
						t.Fatalf("%d rows, columns %v, row %d: %+v", rows, columns, i, r)
					}
				}
			}
		}
	}
}

func open(t *testing.T, arrays []archive.Entry) *archive.Zip {
	t.Helper()
	var file bytes.Buffer
	if err := archive.WriteZip(&file, arrays...); err != nil {
		t.Fatal(err)
	}
	z, err := archive.NewZip(bytes.NewReader(file.Bytes()), int64(file.Len()))
	if err != nil {
		t.Fatal(err)
	}
	return z
}

func reload(t *testing.T, m *Model) *Model {
	t.Helper()
	loaded, err := Load(open(t, m.Arrays("m/")), "m/", m.sensors)
	if err != nil {
		t.Fatal(err)
	}
	return loaded
}

func TestDamagedModelsAreRefused(t *testing.T) {
	m := simulate(1, 500, plant).learn(t)
	for i, damaged := range map[int]archive.Entry{
		0: archive.Named("plant", []float64{1, 1, math.NaN(), 1, 1}),
		2: archive.Named("panels", []int{8, 8, 1 << 40}, 1, 3),
		3: archive.Named("members", []int{0, 1, 2, 3, 4, 5, 6, 6}),
		7: archive.Named("sums", []float64{1}),
	} {
		arrays := m.Arrays("")
		arrays[i] = damaged
		if _, err := Load(open(t, arrays), "", m.sensors); err == nil {
			t.Errorf("array %d: no error", i)
		}
	}
}

func TestARestoredTrackerGivesTheSameBits(t *testing.T) {
	m := simulate(1, 2000, plant).learn(t)
	loaded := reload(t, m)
	log := shutdown(m, simulate(2, 700, plant).spoil(3, 100, 200, offset(2)), 400, 450).scatterGaps(0.1)
	for _, settings := range []Settings{{}, {HalfLife: 50}} {
		tracker := m.NewTracker(settings)
		for i, row := range log {
			restored := loaded.NewTracker(settings)
			if err := restored.Restore(tracker.AppendState(nil)); err != nil {
				t.Fatal(err)
			}
			want, got := fmt.Sprint(tracker.Step(row, int64(i), 0)), fmt.Sprint(restored.Step(row, int64(i), 0))
			if got != want || !bytes.Equal(tracker.AppendState(nil), restored.AppendState(nil)) {
				t.Fatalf("row %d:\n%s\n%s", i, got, want)
			}
		}
	}
	state := m.NewTracker(Settings{}).AppendState(nil)
	if err := simulate(5, 500, plant).learn(t).NewTracker(Settings{}).Restore(state); !errors.Is(err, ErrOtherModel) {
		t.Errorf("another model's state: %v", err)
	}
	for _, damaged := range [][]byte{nil, state[:100], slices.Concat(state[:50], []byte{1}, state[51:], []byte{0})} {
		if m.NewTracker(Settings{}).Restore(damaged) == nil {
			t.Errorf("restored %d damaged bytes", len(damaged))
		}
	}
}

var update = flag.Bool("update", false, "write the stored state anew, for a new version only")

// The stored tracker is in the middle of a bias of sensor 1, and adapts.
func TestAStoredStateGoesOn(t *testing.T) {
	const modelPath, statePath = "testdata/model.npz", "testdata/state-v1.bin"
	history, log := simulate(1, 1000, pair), simulate(2, 400, pair).spoil(1, 100, 300, offset(5))
	if *update {
		m := history.learn(t)
		tracker := m.NewTracker(Settings{HalfLife: 500})
		log[:200].watch(tracker)
		var file bytes.Buffer
		if err := errors.Join(
			archive.WriteZip(&file, m.Arrays("")...), os.WriteFile(modelPath, file.Bytes(), 0o600),
			os.WriteFile(statePath, tracker.AppendState(nil), 0o600),
		); err != nil {
			t.Fatal(err)
		}
	}
	z, err := archive.OpenZip(modelPath)
	if err != nil {
		t.Fatal(err)
	}
	defer z.Close()
	m, errModel := Load(z, "", history.history(nil).Sensors)
	state, errState := os.ReadFile(statePath)
	if err := errors.Join(errModel, errState); err != nil {
		t.Fatal(err)
	}
	tracker := m.NewTracker(Settings{HalfLife: 500})
	if err := tracker.Restore(state); err != nil {
		t.Fatal(err)
	}
	if events, _ := log[200:].watch(tracker); len(events) != 1 || events[0].Start.Row != 100 || events[0].End.Row != 299 {
		t.Errorf("%+v", events)
	}
}

func TestStepsDoNotAllocate(t *testing.T) {
	if testing.Short() {
		t.Skip("the race detector makes pools allocate")
	}
	m := simulate(1, 2000, plant).learn(t)
	log := shutdown(m, simulate(2, 700, plant).spoil(3, 100, 200, offset(2)), 400, 450).scatterGaps(0.1)
	tracker := m.NewTracker(Settings{HalfLife: 100})
	allocations := testing.AllocsPerRun(1, func() {
		for _, row := range log {
			tracker.Step(row, 0, 0)
		}
	})
	if allocations > 0 {
		t.Errorf("%g allocations", allocations)
	}
}

func eleven(a, b, c float64, noise func() float64) []float64 {
	return append(plant(a, b, c, noise), a*b+noise(), math.Tanh(c)+noise(), a-b+noise())
}

func BenchmarkStep(b *testing.B) {
	m, log := simulate(1, 12000, eleven).learn(b), simulate(2, 4096, eleven)
	for _, test := range []struct {
		name     string
		log      table
		settings Settings
	}{
		{"whole", log, Settings{}},
		{"fifth-missing", log.scatterGaps(0.2), Settings{}},
		{"faulty", log.spoil(3, 0, len(log), offset(2)), Settings{}},
		{"adapting", log, Settings{HalfLife: 1000}},
	} {
		b.Run(test.name, func(b *testing.B) {
			tracker := m.NewTracker(test.settings)
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				tracker.Step(test.log[i%len(log)], 0, 0)
			}
		})
	}
}

func BenchmarkWideStep(b *testing.B) {
	tracker, log := wide(1, 4000, 63).learn(b).NewTracker(Settings{}), wide(2, 2048, 63)
	for i := 0; b.Loop(); i++ {
		tracker.Step(log[i%len(log)], 0, series.Break*(1-min(i%len(log), 1)))
	}
}

func BenchmarkLearn(b *testing.B) {
	for name, log := range map[string]func() table{
		"11x12000":  func() table { return simulate(1, 12000, eleven) },
		"504x50000": func() table { return wide(1, 50000, 63) },
	} {
		b.Run(name, func(b *testing.B) {
			h := log().history(nil)
			for b.Loop() {
				mustLearn(b, h, Config{})
			}
		})
	}
}
