package noether_test

import (
	"bytes"
	"context"
	"errors"
	"math"
	"reflect"
	"slices"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/noether/noether"
	"github.com/noether/noether/internal/property"
	"github.com/noether/noether/series"
)

// A stationLog is a pump station's log with a row a minute, in blocks of 100 rows.
type stationLog struct {
	*series.Matrix
	breakAt int // if positive, the row at which another device begins
}

var stationEpoch = time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)

func stationTime(row int) time.Time { return stationEpoch.Add(time.Duration(row) * time.Minute) }

func (s stationLog) Layout() series.Layout {
	layout := s.Matrix.Layout()
	layout.Step = time.Minute
	return layout
}

func (s stationLog) Scan(_ context.Context, visit func(series.Block) error) error {
	var b series.Block
	for i := range s.Layout().Rows {
		b.Rows, b.Values, b.Times, b.Absent = b.Rows+1, append(b.Values, s.Row(i)...), append(b.Times, stationTime(i).UnixNano()), append(b.Absent, 0)
		if i == s.breakAt && i > 0 {
			b.Absent[b.Rows-1] = series.Break
		}
		if b.Rows == 100 || i == s.Layout().Rows-1 {
			if err := visit(b); err != nil {
				return err
			}
			b = series.Block{}
		}
	}
	return nil
}

func stationModel(t *testing.T, cfg noether.Config) *noether.Model {
	t.Helper()
	model, err := noether.Learn(t.Context(), stationLog{Matrix: pumpStation(1, 2000)}, cfg)
	if err != nil {
		t.Fatal(err)
	}
	return model
}

var learnUsualStation = sync.OnceValues(func() (*noether.Model, error) {
	return noether.Learn(context.Background(), stationLog{Matrix: pumpStation(1, 2000)}, noether.Config{})
})

func usualStation(t *testing.T) *noether.Model {
	t.Helper()
	model, err := learnUsualStation()
	if err != nil {
		t.Fatal(err)
	}
	return model
}

func stationTracker(t *testing.T, model *noether.Model) *noether.Tracker {
	t.Helper()
	tracker, err := model.NewTracker(noether.TrackerConfig{})
	if err != nil {
		t.Fatal(err)
	}
	return tracker
}

// faultyStation has gaps in power, and a flow that drifts in rows 250 to 449.
func faultyStation() stationLog {
	log := pumpStation(2, 700)
	for i := range 700 {
		if i%7 == 3 {
			log.Row(i)[2] = math.NaN()
		}
		if i >= 250 && i < 450 {
			log.Row(i)[0] += float64(i-250) / 10
		}
	}
	return stationLog{Matrix: log}
}

func TestCheckWorksWithEveryKindOfModel(t *testing.T) {
	for name, cfg := range map[string]noether.Config{
		"auto":     {},
		"pairwise": {Method: noether.Pairwise},
		"linked":   {Links: [][2]string{{"flow", "head"}, {"flow", "speed"}, {"head", "power"}, {"head", "speed"}, {"speed", "current"}}},
		"sequel":   {From: usualStation(t)},
	} {
		var file bytes.Buffer
		if err := stationModel(t, cfg).Write(&file); err != nil {
			t.Fatal(err)
		}
		model, err := noether.Read(bytes.NewReader(file.Bytes()), int64(file.Len()))
		if err != nil {
			t.Fatal(err)
		}
		events, err := model.Check(t.Context(), faultyStation(), noether.CheckConfig{}, nil)
		if err != nil || len(events) != 1 {
			t.Fatalf("%s: %+v, %v", name, events, err)
		}
		if e := events[0]; e.Sensor != "flow" || e.Kind != noether.Drift || !e.Blames() || len(e.Witnesses) == 0 || !e.End.Equal(stationTime(449)) {
			t.Errorf("%s: %+v", name, e)
		}
	}
}

func TestTrackerCheckAndCausalFillAgree(t *testing.T) {
	model, log := usualStation(t), faultyStation()
	filled, err := model.FillAll(t.Context(), log, noether.FillConfig{Causal: true, Intervals: true})
	if err != nil {
		t.Fatal(err)
	}
	tracker, i := stationTracker(t, model), 0
	_, err = model.Check(t.Context(), log, noether.CheckConfig{}, func(checked *noether.Result) error {
		state, _ := tracker.MarshalBinary()
		tracker = stationTracker(t, model)
		if err := tracker.UnmarshalBinary(state); err != nil {
			return err
		}
		r, err := tracker.Step(log.Row(i), stationTime(i))
		if err != nil {
			return err
		}
		if r.Score != checked.Score || r.Alarm != (r.Score > 1) || !slices.Equal(r.Values, filled.Values[5*i:5*i+5]) || !slices.Equal(r.Low, filled.Low[5*i:5*i+5]) {
			t.Fatalf("row %d: %+v and %+v", i, r, checked)
		}
		i++
		return nil
	})
	if err != nil || i != 700 {
		t.Errorf("%d rows, %v", i, err)
	}
}

func TestRepairReplacesAFaultAndNothingElse(t *testing.T) {
	model, truth := usualStation(t), pumpStation(2, 700)
	for _, causal := range []bool{false, true} {
		rows, err := model.FillAll(t.Context(), faultyStation(), noether.FillConfig{Repair: true, Causal: causal})
		if err != nil {
			t.Fatal(err)
		}
		for i := range 700 {
			if miss := math.Abs(rows.Values[5*i] - truth.Row(i)[0]); miss > 2 || rows.Filled[5*i] && (i < 240 || i > 455) || rows.Filled[5*i+1] {
				t.Fatalf("causal %v, row %d: flow is off by %.1f, filled %v", causal, i, miss, rows.Filled[5*i:5*i+5])
			}
		}
	}
}

func TestEachDeviceIsCheckedAfresh(t *testing.T) {
	model, log := usualStation(t), faultyStation()
	log.breakAt = 450
	log.Row(600)[3] = 0
	events, err := model.Check(t.Context(), log, noether.CheckConfig{}, nil)
	if err != nil || len(events) != 2 || !events[0].Ongoing || events[1].Kind != noether.Spike || events[1].StartRow != 600 {
		t.Errorf("%+v, %v", events, err)
	}
}

func TestEventsAtTheEndsOfALog(t *testing.T) {
	log := pumpStation(2, 300)
	for i := range 100 {
		log.Row(i)[0] += 4
	}
	log.Row(296)[3] = 0
	events, err := usualStation(t).Check(t.Context(), stationLog{Matrix: log}, noether.CheckConfig{}, nil)
	if err != nil || len(events) != 2 || events[0].Start.Before(stationEpoch) || events[0].StartRow > 3 || events[1].Ongoing {
		t.Errorf("%+v, %v", events, err)
	}
}

func TestAbsentRowsWidenTheIntervals(t *testing.T) {
	model, blank := usualStation(t), slices.Repeat([]float64{math.NaN()}, 5)
	var widths []float64
	for _, wait := range []int{1, 10} {
		tracker, log := stationTracker(t, model), pumpStation(2, 50)
		for i := range 50 {
			_, _ = tracker.Step(log.Row(i), stationTime(i))
		}
		r, _ := tracker.Step(blank, stationTime(49+wait))
		widths = append(widths, r.High[0]-r.Low[0])
	}
	if widths[1] < 1.5*widths[0] {
		t.Errorf("widths after 1 and 10 minutes: %.1f", widths)
	}
}

func TestAcceptEndsTheAlarm(t *testing.T) {
	tracker, log := stationTracker(t, usualStation(t)), pumpStation(2, 600)
	for i := range 600 {
		if i >= 100 {
			log.Row(i)[1] += 8
		}
		if i == 200 {
			open := tracker.Open()
			open[0].Ongoing = false
			if e, err := tracker.Accept("head"); err != nil || !reflect.DeepEqual(e, open[0]) {
				t.Fatalf("%+v, %v", e, err)
			}
		}
		if r, _ := tracker.Step(log.Row(i), stationTime(i)); r.Alarm != (i >= 100 && i < 200) {
			t.Fatalf("row %d: %+v", i, r)
		}
	}
}

func TestTrackerRefusals(t *testing.T) {
	model := usualStation(t)
	tracker := stationTracker(t, model)
	_, short := tracker.Step([]float64{1}, time.Time{})
	_, unknown := tracker.Accept("torque")
	_, healthy := tracker.Accept("flow")
	_, negative := model.NewTracker(noether.TrackerConfig{Sensitivity: -1})
	_, fillOnly := stationModel(t, noether.Config{FillOnly: true}).NewTracker(noether.TrackerConfig{})
	for i, err := range []error{short, unknown, healthy, negative, fillOnly, tracker.UnmarshalBinary([]byte("state"))} {
		if err == nil {
			t.Errorf("call %d was not refused", i)
		}
	}
	state, _ := stationTracker(t, stationModel(t, noether.Config{From: model})).MarshalBinary()
	if err := tracker.UnmarshalBinary(state); !errors.Is(err, noether.ErrOtherModel) {
		t.Errorf("another model's state: %v", err)
	}
}

func TestAnyRowsGiveFiniteResults(t *testing.T) {
	model := usualStation(t)
	property.Check(t, 100, func(t *rapid.T) {
		tracker, _ := model.NewTracker(noether.TrackerConfig{HalfLife: rapid.IntRange(0, 3).Draw(t, "half-life")})
		reading := rapid.OneOf(rapid.Float64(), rapid.Float64Range(0, 60), rapid.SampledFrom([]float64{math.NaN(), math.Inf(1), 0}))
		minute := 0
		for _, row := range rapid.SliceOfN(rapid.SliceOfN(reading, 5, 5), 0, 100).Draw(t, "rows") {
			minute += rapid.IntRange(-1, 20).Draw(t, "wait")
			r, _ := tracker.Step(row, stationTime(minute))
			for j, x := range r.Values {
				if !(r.Low[j] <= x && x <= r.High[j]) || math.IsInf(r.High[j]-r.Low[j], 0) || !(r.Score >= 0) || math.IsInf(r.Score, 0) {
					t.Fatalf("%+v", r)
				}
			}
		}
	})
}
