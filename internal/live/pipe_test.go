package live

import (
	"bufio"
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/noether/noether"
	"github.com/noether/noether/internal/live/livetest"
)

var testModel = sync.OnceValue(func() *noether.Model { return livetest.Plant{Sensors: 5}.Model(1500) })

type reply struct {
	Device, Sensor, Verdict, Message string
	Time                             any
	Values, Blamed                   map[string]float64
	Filled, Unread                   []string
	Score                            float64
	Alarm                            bool
	Other                            map[string]any
	Status                           Status
	Line                             int
}

func pipeText(t *testing.T, p Pipe, input string) string {
	t.Helper()
	if p.Model = testModel(); p.MaxDevices == 0 {
		p.MaxDevices = 100
	}
	var out strings.Builder
	if _, err := p.Run(t.Context(), strings.NewReader(input), &out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func pipeReplies(t *testing.T, p Pipe, lines ...string) (replies []reply) {
	t.Helper()
	p.Format = JSONLines
	for line := range strings.Lines(pipeText(t, p, strings.Join(lines, ""))) {
		r := reply{Status: Taken}
		if err := json.Unmarshal([]byte(line), &r); err != nil {
			t.Fatalf("%v in %s", err, line)
		}
		replies = append(replies, r)
	}
	return replies
}

func TestResultsAreTheTrackers(t *testing.T) {
	plant := livetest.Plant{Sensors: 5, Seed: 1, Gaps: 0.2}
	replies, readings := pipeReplies(t, Pipe{}, plant.Lines("", 300)...), plant.Readings(300)
	tracker, _ := testModel().NewTracker(noether.TrackerConfig{})
	if len(replies) != 300 {
		t.Fatalf("%d replies", len(replies))
	}
	for i, got := range replies {
		want, _ := tracker.Step(readings[5*i:][:5], livetest.Start.Add(time.Duration(i)*time.Minute))
		for j, name := range plant.Names() {
			if math.Abs(got.Values[name]-want.Values[j]) > 5.1e-4 || slices.Contains(got.Filled, name) != want.Filled[j] {
				t.Fatalf("row %d, %s: got %v, want %v", i, name, got, want.Values[j])
			}
		}
		if got.Time != livetest.Stamp(i) || got.Alarm != want.Alarm || got.Alarm != (got.Score > 1) || got.Sensor != plant.Names()[want.Suspect] {
			t.Fatalf("row %d: got %+v, want %+v", i, got, want)
		}
	}
}

func TestDevicesAreApartOnAnyNumberOfCores(t *testing.T) {
	var mixed []string
	var own [3][]string
	for d := range own {
		own[d] = livetest.Plant{Sensors: 5, Seed: uint64(d), Gaps: 0.2}.Lines(fmt.Sprint("d", d), 100)
	}
	for i := range 300 {
		mixed = append(mixed, own[i%3][i/3])
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, cores := range []int{1, 4} {
		runtime.GOMAXPROCS(cores)
		together := strings.SplitAfter(pipeText(t, Pipe{}, strings.Join(mixed, "")), "\n")
		for d := range own {
			for i, alone := range slices.Collect(strings.Lines(pipeText(t, Pipe{}, strings.Join(own[d], "")))) {
				if together[3*i+d] != alone {
					t.Fatalf("%d cores: got %s want %s", cores, together[3*i+d], alone)
				}
			}
		}
	}
}

func TestBadLinesAreAnsweredAndDisturbNothing(t *testing.T) {
	good := livetest.Plant{Sensors: 5, Seed: 2, Gaps: 0.2}.Lines("", 20)
	clean := pipeReplies(t, Pipe{}, good...)
	for _, c := range []struct {
		line   string
		status Status
		says   string
	}{
		{good[9], Repeated, "already"},
		{good[2], Repeated, "already"},
		{`{"time":"2020-01-01T00:03:30","s0":1}`, Late, "2020-01-01T00:09:00Z"},
		{`{"time":"2199-01-01T00:00:00","s0":1}`, Early, "future"},
		{`{"time":"03/04/2021","s0":1}`, Malformed, "one meaning"},
		{`{"time":null,"s0":1}`, Malformed, "empty"},
		{`{"s0":1,"s0":2}`, Malformed, "twice"},
		{`{"s0":{"value":1}}`, Malformed, "not a reading"},
		{`{"S0":1,"s1":2}`, Malformed, `"S0" where the model has "s0"`},
		{`{"pressure":1}`, Malformed, "none of the model's sensors"},
		{`{"device":"a\u0000b","s0":1}`, Malformed, "printable"},
		{`{"s0":1,`, Malformed, "ends before"},
		{`{"s0":1}{"s0":2}`, Malformed, "byte 9"},
		{"{\"s0\":\"\xff\"}", Malformed, "UTF-8"},
		{`{"s0":"` + strings.Repeat("x", 3*MaxLine) + `"}`, Malformed, "longer than 256 KiB"},
		{`{"accept":"s0","s1":1}`, Malformed, "accept"},
		{`{"accept":"s0"}`, Refused, "nothing to accept"},
		{`{"accept":"nose"}`, Refused, "no sensor"},
		{`{"device":"second","s0":1}`, Refused, "limit of 1 devices"},
	} {
		got := pipeReplies(t, Pipe{MaxDevices: 1}, slices.Insert(slices.Clone(good), 10, strings.TrimSpace(c.line)+"\n")...)
		if n := got[10]; n.Status != c.status || n.Line != 11 || !strings.Contains(n.Message, c.says) {
			t.Errorf("%.50s: got %+v, want %s with %q", c.line, n, c.status, c.says)
		}
		if fmt.Sprint(slices.Delete(got, 10, 11)) != fmt.Sprint(clean) {
			t.Errorf("%.50s changed other results", c.line)
		}
	}
}

func TestFormsOfTheSameRows(t *testing.T) {
	table := "time,s0,s1,s2\n2020-01-01T00:00:00,10.125,20.5,\n2020-01-01T00:01:00,,20.25,30\n"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(table)
	want := pipeReplies(t, Pipe{}, table)
	for name, input := range map[string]string{
		"JSON":            `{"time":"2020-01-01T00:00:00","s0":10.125,"s1":20.5}` + "\n\n" + ` { "s2" : 3e1, "s\u0031":"20.25", "s0":NaN, "Timestamp":"2020-01-01T00:01:00" }`,
		"CR LF and a BOM": "\ufeff" + strings.ReplaceAll(table, "\n", "\r\n"),
		"CR":              strings.ReplaceAll(table, "\n", "\r"),
		"UTF-16":          wide,
		"decimal commas":  strings.NewReplacer(",", ";", ".", ",").Replace(table),
		"tabs":            strings.ReplaceAll(table, ",", "\t"),
		"title and units": "Pump 7\n\n" + strings.Replace(table, "s1", `"s1 [bar]"`, 1),
		"unnamed time":    strings.TrimPrefix(table, "time"),
		"words for gaps":  strings.Replace(table, ",,", ",NaN,", 1),
	} {
		if got := pipeReplies(t, Pipe{}, input); fmt.Sprint(got) != fmt.Sprint(want) || len(got) != 2 || got[0].Values["s0"] != 10.125 {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
	}
	told := Pipe{Keys: Keys{Dates: DayFirst, Missing: []float64{-999}}}
	got := pipeReplies(t, told, "at;s0;s1;s2;s3;\n03/04/2021 10:00;1.018;0,125;1.234,5;-999;\n4.3.2021 10:00;1;1;1;1\n")
	if v := got[0].Values; v["s0"] != 1018 || v["s1"] != 0.125 || v["s2"] != 1234.5 || got[0].Filled[0] != "s3" || !strings.Contains(got[1].Message, "2021-04-03T10") {
		t.Errorf("a European table gave %+v", got)
	}
	if got := pipeReplies(t, Pipe{}, "s0\ts1\n1,234\t2\n"); !strings.Contains(got[0].Message, "decimal comma") {
		t.Errorf("an ambiguous number gave %+v", got)
	}
}

func TestOtherFieldsAndTopics(t *testing.T) {
	got := pipeReplies(t, Pipe{}, "junk\n", `plant/a b/rows {"s0":"oops","s1":20,"tags":{"k":[1, 2]},"note":"a\"b"}`+"\n")
	if got[0].Status != Malformed || got[1].Device != "plant/a b/rows" || fmt.Sprint(got[1].Other, got[1].Unread) != `map[note:a"b tags:map[k:[1 2]]] [s0]` {
		t.Errorf("got %+v", got)
	}
}

func TestTables(t *testing.T) {
	read := func(p Pipe, input string) [][]string {
		rows, err := csv.NewReader(strings.NewReader(pipeText(t, p, input))).ReadAll()
		if err != nil {
			t.Fatal(err)
		}
		return rows
	}
	rows := read(Pipe{}, "note;device;time;s1;s0\n\"a,\"\"b\";p;2020-01-01;20,50;10\nx;p;2020-01-01;1;1\nshort\n")
	if got := strings.Join(rows[0], " "); got != "time device s0 s1 s2 s3 s4 filled score alarm sensor verdict notice note" {
		t.Errorf("header %s", got)
	}
	if r := rows[1]; r[3] != "20.5" || r[7] != "s2;s3;s4" || r[13] != `a,"b` || !strings.HasPrefix(rows[2][12], "repeated") || !strings.HasPrefix(rows[3][12], "malformed") {
		t.Errorf("rows %q", rows)
	}
	if rows := read(Pipe{Format: CSV}, `{"device":"=1+1","s0":10}`); rows[1][1] != "'=1+1" {
		t.Errorf("a name became the formula %s", rows[1][1])
	}
}

func TestARowIsAnsweredBeforeTheNextComes(t *testing.T) {
	input, feed := io.Pipe()
	answers, output := io.Pipe()
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error)
	go func() {
		_, err := Pipe{Model: testModel(), MaxDevices: 1}.Run(ctx, input, output)
		done <- err
	}()
	lines := bufio.NewReader(answers)
	for _, piece := range []string{"{\"s0\":10}\n{\"s0\"", ":11}\r"} {
		_, _ = io.WriteString(feed, piece)
		if line, _ := lines.ReadString('\n'); !strings.Contains(line, `"values":{"s0":1`) {
			t.Fatalf("got %s", line)
		}
	}
	if cancel(); !errors.Is(<-done, context.Canceled) {
		t.Error("a waiting pipe does not end with its context")
	}
	feed.Close()
}

func TestUnusableInput(t *testing.T) {
	for says, input := range map[string]io.Reader{
		"neither":       strings.NewReader("a,b\n1,2\n"),
		"match exactly": strings.NewReader("S0,s1\n1,2\n"),
		"torn":          io.MultiReader(strings.NewReader("{\"s0\":1}\n"), iotest.ErrReader(errors.New("torn"))),
	} {
		if _, err := (Pipe{Model: testModel(), MaxDevices: 1}).Run(t.Context(), input, io.Discard); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
}

func alarmsIn(replies []reply) (n int) {
	for _, r := range replies {
		if r.Alarm {
			n++
		}
	}
	return n
}

func TestARecalibratedSensorStaysBlamedUntilItIsAccepted(t *testing.T) {
	lines := livetest.Plant{Sensors: 5, Seed: 3, Disturb: func(row int, x []float64) {
		if row >= 100 {
			x[2] += 2
		}
	}}.Lines("", 900)
	got := pipeReplies(t, Pipe{Tracking: noether.TrackerConfig{HalfLife: 200}}, slices.Insert(lines, 600, `{"accept":"s2"}`+"\n")...)
	if last := got[599]; last.Verdict != "faulty" || math.Abs(last.Values["s2"]-last.Blamed["s2"]-2) > 0.5 {
		t.Errorf("adaptation has learned from the blamed sensor: %+v", last)
	}
	if got[600].Status != Accepted || alarmsIn(got[601:]) > 15 {
		t.Errorf("%+v, and then %d alarms", got[600], alarmsIn(got[601:]))
	}
}

func TestAChangeIsReportedAndThenLearned(t *testing.T) {
	lines := livetest.Plant{Sensors: 5, Seed: 4, Disturb: func(row int, x []float64) {
		for j := range x {
			if row >= 100 {
				x[j] += []float64{1.5, -1.2, 1.6, -1.4, 1.3}[j]
			}
		}
	}}.Lines("", 1500)
	fixed, adapting := pipeReplies(t, Pipe{}, lines...), pipeReplies(t, Pipe{Tracking: noether.TrackerConfig{HalfLife: 50}}, lines...)
	if first, late, without := alarmsIn(adapting[100:130]), alarmsIn(adapting[1200:]), alarmsIn(fixed[1200:]); first < 3 || late > 15 || without < 150 {
		t.Errorf("%d alarms at first and %d late, against %d without adapting", first, late, without)
	}
}

func BenchmarkPipe(b *testing.B) {
	const rows = 200_000
	model := livetest.Plant{Sensors: 11}.Model(10_000)
	for _, c := range []struct {
		name              string
		devices, halfLife int
		gaps              float64
	}{{"whole", 1, 0, 0}, {"gaps", 1, 0, 0.05}, {"adapting", 1, 1000, 0.05}, {"1000 devices", 1000, 0, 0.05}} {
		b.Run(c.name, func(b *testing.B) {
			mixed := make([]string, rows)
			for d := range c.devices {
				for i, line := range (livetest.Plant{Sensors: 11, Seed: uint64(d + 1), Gaps: c.gaps}).Lines(fmt.Sprint("pump-", d), rows/c.devices) {
					mixed[i*c.devices+d] = line
				}
			}
			input := strings.Join(mixed, "")
			pipe := Pipe{Model: model, MaxDevices: c.devices, Tracking: noether.TrackerConfig{HalfLife: c.halfLife}}
			for b.Loop() {
				if summary, err := pipe.Run(b.Context(), strings.NewReader(input), io.Discard); err != nil || summary.Lines[Taken] != rows {
					b.Fatal(summary, err)
				}
			}
			b.ReportMetric(float64(b.N*rows)/b.Elapsed().Seconds(), "rows/s")
		})
	}
}
