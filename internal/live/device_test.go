package live

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/noether/noether"
	"github.com/noether/noether/internal/live/livetest"
	"github.com/noether/noether/internal/property"
)

func TestHistoryAgreesWithASet(t *testing.T) {
	property.Check(t, 100, func(t *rapid.T) {
		var h, restored history
		times := []int64{rapid.Int64Range(-50, 50).Draw(t, "first")}
		for _, step := range rapid.SliceOfN(rapid.Int64Range(1, 3), rapid.IntRange(0, 300).Draw(t, "least"), 300).Draw(t, "steps") {
			times = append(times, times[len(times)-1]+step)
		}
		for _, at := range times {
			h.add(at)
		}
		if rest, err := restored.read(h.append(nil)); err != nil || len(rest) > 0 {
			t.Fatal(rest, err)
		}
		for at := times[0] - 2; at <= times[len(times)-1]; at++ {
			held, known := restored.holds(at)
			if known && held != slices.Contains(times, at) || !known && at >= times[max(len(times)-2*mostRuns+1, 0)] {
				t.Fatalf("%d: held %v, known %v", at, held, known)
			}
		}
	})
}

func TestARestoredDeviceGoesOnAlike(t *testing.T) {
	schema, other := NewSchema(testModel()), livetest.Plant{Sensors: 5, Seed: 9}.Model(300)
	parser, cfg := NewJSONParser(schema, Keys{}), noether.TrackerConfig{HalfLife: 30}
	answer := func(d *Device, line string) (Status, string) {
		var row Row
		parser.Parse([]byte(line), &row)
		a := d.Take(&row, 0)
		return a.Status, string(schema.AppendJSON(nil, &row, a, ""))
	}
	copyOf := func(d *Device, model *noether.Model) *Device {
		var next Device
		state, _ := d.AppendState(nil)
		if next.Use(model, cfg) != nil || next.Restore(state) != nil || next.Restore(state[:5]) == nil {
			t.Fatal("a whole state must restore, and a cut one must not")
		}
		return &next
	}
	steady, hopping := copyOf(&Device{}, testModel()), &Device{}
	lines := livetest.Plant{Sensors: 5, Seed: 5, Gaps: 0.2}.Lines("", 100)
	for _, line := range lines {
		hopping = copyOf(hopping, testModel())
		_, want := answer(steady, line)
		if _, got := answer(hopping, line); got != want {
			t.Fatalf("got %s want %s", got, want)
		}
	}
	if status, _ := answer(copyOf(hopping, other), lines[50]); status != Repeated {
		t.Errorf("under another model an old row is %s", status)
	}
}

func TestParseHalfLife(t *testing.T) {
	for text, want := range map[string]int{"": 0, "500": 500, "2h": 120, "7d": 10080, "90 min": 90, "0": -1, "-20": -1, "5min": -1, "soon": -1} {
		if got, err := ParseHalfLife("adapt", text, time.Minute); (err != nil) != (want < 0) || err == nil && got != want {
			t.Errorf("%q: got %d, %v; want %d", text, got, err, want)
		}
	}
	if _, err := ParseHalfLife("adapt", "2h", 0); err == nil {
		t.Error("a time needs the model's step")
	}
}

func TestADeviceWhoseClockStartsAheadRecovers(t *testing.T) {
	var d Device
	if err := d.Use(livetest.Plant{Sensors: 3}.Model(300), noether.TrackerConfig{}); err != nil {
		t.Fatal(err)
	}
	now := livetest.Start.UnixNano()
	for i, c := range []struct {
		at   int64
		want Status
	}{{now + 70*year, Taken}, {now, Taken}, {now + 70*year, Early}, {now - 1, Late}, {now, Repeated}} {
		if got := d.Take(&Row{Values: []float64{10, 20, 30}, Time: c.at, Timed: true}, now).Status; got != c.want {
			t.Errorf("row %d is %s, not %s", i, got, c.want)
		}
	}
}

func TestAnotherRateIsToldOnce(t *testing.T) {
	model := livetest.Plant{Sensors: 3}.Model(300)
	for wait, want := range map[time.Duration]time.Duration{time.Second: time.Second, 70 * time.Second: 0, time.Hour: time.Hour} {
		var d Device
		if err := d.Use(model, noether.TrackerConfig{}); err != nil {
			t.Fatal(err)
		}
		var told time.Duration
		for i := range int64(100) {
			told += d.Take(&Row{Values: []float64{10, 20, 30}, Time: i * int64(wait), Timed: true}, year).Pace
		}
		if told != want {
			t.Errorf("rows %s apart: told %s", wait, told)
		}
	}
}

// A simulator may run far ahead step by step, and then send its rows again.
func TestRowsStayKnownWhenADeviceRunsAhead(t *testing.T) {
	var d Device
	if err := d.Use(livetest.Plant{Sensors: 3}.Model(300), noether.TrackerConfig{}); err != nil {
		t.Fatal(err)
	}
	for _, want := range []Status{Taken, Repeated} {
		for i := range int64(400) {
			if got := d.Take(&Row{Values: []float64{10, 20, 30}, Time: i * day, Timed: true}, 0).Status; got != want {
				t.Fatalf("row %d is %s, not %s", i, got, want)
			}
		}
	}
}
