package table_test

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/noether/noether/table"
)

// timed makes a log whose sensor a has the squares 0, 1, 4 and so on.
func timed(header string, times ...string) string {
	text := header + ",a\n"
	for i, when := range times {
		text += fmt.Sprintf("%s,%d\n", when, i*i)
	}
	return text
}

func TestTimeSpellings(t *testing.T) {
	start := time.Date(2021, 1, 31, 23, 58, 0, 0, time.UTC)
	spell := func(layout string) func(time.Time) string {
		return func(t time.Time) string { return t.Format(layout) }
	}
	for _, c := range []struct {
		header string
		spell  func(time.Time) string
	}{
		{"x", spell(time.DateTime)},
		{"x", spell("2006-01-02T15:04:05.000Z")},
		{"x", spell("20060102T150405")},
		{"x", spell("2006/01/02 15:04")},
		{"x", spell("02/01/2006 15:04")},
		{"x", spell("1/2/06 3:04:05 PM")},
		{"x", spell("02.01.2006 15:04:05")},
		{"x", spell("02-Jan-06 15:04:05")},
		{"x", spell(`"Jan 2, 2006 3:04 PM"`)},
		{"x", spell("Mon 02 Jan 2006 15:04:05 MST")},
		{"x", func(t time.Time) string { return t.In(time.FixedZone("", -5*3600-1800)).Format(time.RFC3339) }},
		{"Date,Time", spell("02/01/2006,15.04.05")},
		{"Time,Date", spell("15:04,2006-01-02")},
		{"date,time", spell("20060102,15:04")},
		{"year,month,day,hour,minute", func(t time.Time) string { return fmt.Sprintf("%s,%d,%d", t.Format("2006,1,2"), t.Hour(), t.Minute()) }},
		{"timestamp", spell("200601021504")},
		{"ts", func(t time.Time) string { return fmt.Sprint(t.Unix()) }},
		{"when", func(t time.Time) string { return fmt.Sprint(t.UnixMilli()) }},
		{"time", func(t time.Time) string { return fmt.Sprint(t.UnixNano()) }},
		{"Date", func(t time.Time) string { return fmt.Sprintf("%.8f", float64(t.Unix())/86400+25569) }},
	} {
		var times []string
		for _, minutes := range []int{0, 1, 2, 5} {
			times = append(times, c.spell(start.Add(time.Duration(minutes)*time.Minute)))
		}
		t.Run(times[0], func(t *testing.T) {
			text := timed(c.header, times...)
			log := openText(t, text, table.Options{})
			equal(t, sketch(t, log), "a every 1m0s: 0; 1; 4; +2 9")
			if got := scanAll(t, log).Times[0]; got != start.UnixNano() {
				t.Errorf("it starts at %v", time.Unix(0, got).UTC())
			}
			grid := rewrite(t, openText(t, text, table.Options{Every: time.Minute}), table.Output{}, 7)
			if c.header != "Date" { // whose new rows have more decimals
				contains(t, grid, "\n"+c.spell(start.Add(4*time.Minute))+",7\n")
			}
			equal(t, sketch(t, openText(t, grid, table.Options{})), "a every 1m0s: 0; 1; 4; 7; 7; 9")
		})
	}
}

func TestTimeOrder(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	must(t, err)
	on := func(date string, hours string) []string {
		times := strings.Fields(hours)
		for i := range times {
			times[i] = date + " " + times[i]
		}
		return times
	}
	day := func(hours string) string { return timed("time", on("2021-06-01", hours)...) }
	autumn := timed("time", on("2021-10-31", "01:30 02:00 02:30 02:00 02:30 03:00")...)
	checkReads(t, []readCase{
		{name: "newest first", text: day("03:00 02:00 01:00"), want: "a every 1h0m0s: 4; 1; 0", note: "newest row comes first"},
		{name: "shuffled", text: day("02:00 01:00 04:00 03:00 05:00"), want: "a every 1h0m0s: 1; 0; 9; 4; 16", note: "out of order"},
		{name: "duplicate", text: day("01:00 02:00 02:00 03:00"), want: "a every 1h0m0s: 0; 1; | 4; 9", note: "repeated in 1 row"},
		{name: "coarse clock", text: day("01:00 01:00 01:01 01:01 01:02 01:02 01:03"), want: "a every 30s: 0; 1; 4; 9; 16; 25; 36"},
		{name: "jitter", text: day("01:00:00 01:01:02 01:01:59 01:03:00 01:04:00 01:06:01"), want: "a every 1m0s: 0; 1; 4; 9; 16; +1 25"},
		{name: "missing time", text: timed("time", "2021-06-01", "", "2021-06-03", "2021-06-04"), want: "a every 24h0m0s: 0; 1; 4; 9", note: "missing in 1 row"},
		{name: "months", text: timed("month", "2021-01", "2021-02", "2021-03", "2021-04", "2021-06"), want: "a every 744h0m0s: 0; 1; 4; 9; +1 16"},
		{name: "end of summer time", text: autumn, want: "a every 30m0s: 0; 1; 4; 9; 16; 25", note: "summer time"},
		{name: "with a zone", text: autumn, opts: table.Options{Zone: berlin}, want: "a every 30m0s: 0; 1; 4; 9; 16; 25", note: "summer time"},
		{name: "hourly", text: timed("time", on("2021-11-07", "00:00 01:00 01:00 02:00")...), want: "a every 1h0m0s: 0; 1; 4; 9"},
		{name: "start of summer time", text: timed("time", on("2021-03-28", "00:00 01:00 03:00")...), opts: table.Options{Zone: berlin}, want: "a every 1h0m0s: 0; 1; 4"},
		{name: "offsets", text: timed("time", on("2021-10-31", "02:00+02:00 02:00+01:00 03:00+01:00")...), want: "a every 1h0m0s: 0; 1; 4"},
		{name: "over midnight", text: timed("time", "23:58", "23:59", "00:00", "00:01"), want: "a every 1m0s: 0; 1; 4; 9"},
		{name: "date and hour", text: timed("day,hr", "2021-06-01,22", "2021-06-01,23", "2021-06-02,1"), want: "a every 1h0m0s: 0; 1; +1 4"},
		{name: "digits and hour", text: timed("YYYYMMDD,HH", "20210601,23", "20210601,24", "20210602,1"), want: "a every 1h0m0s: 0; 1; 4"},
		{name: "digits", text: timed("station_id,MESS_DATUM", "3,2021060123", "3,2021060200", "3,2021060201"), want: "a every 1h0m0s: 0; 1; 4"},
		{name: "spaces", text: timed("Date/Time", "13 06 2021 00:00", "13 06 2021 00:10"), want: "a every 10m0s: 0; 1"},
		{name: "Ts is a temperature", text: timed("Ts", "20.5", "21", "23"), want: "Ts,a: 20.5 0; 21 1; 23 4"},
		{name: "elapsed", text: timed("Time (ms)", "0", "20", "40", "80"), want: "a every 20ms: 0; 1; 4; +1 9"},
		{name: "t", text: timed("t", "0.0", "0.1", "0.2", "0.3"), want: "a every 100ms: 0; 1; 4; 9"},
		{name: "T is a temperature", text: timed("T", "20.5", "21", "23"), want: "T,a: 20.5 0; 21 1; 23 4"},
		{name: "a measured time", text: timed("response time", "2", "3", "5"), want: "response time,a: 2 0; 3 1; 5 4"},
		{name: "unit", text: timed("n", "5", "6", "8"), opts: table.Options{Time: []string{"1:min"}}, want: "a every 1m0s: 0; 1; +1 4"},
		{name: "none", text: day("03:00 02:00"), opts: table.Options{Time: []string{table.None}}, want: "a: 0; 1"},
		{name: "one ambiguous day", text: timed("time", on("03/04/2021", "01:00 02:00")...), want: "a every 1h0m0s: 0; 1"},
		{name: "midnight tells", text: timed("time", "03/04/2021 22:00", "03/04/2021 23:00", "03/05/2021 00:00"), want: "a every 1h0m0s: 0; 1; 4"},
		{name: "dates flag", text: timed("time", "03/04/2021", "04/04/2021"), opts: table.Options{Dates: "dmy"}, want: "a every 24h0m0s: 0; 1"},
		{name: "cut short", text: day("01:00 02:00") + "2021-06-0", want: "a every 1h0m0s: 0; 1", note: "not read as data: 1 line"},
		{name: "header in blanks", text: "time a\n2021-06-01 01:00 5\n2021-06-01 02:00 6\n", want: "a every 1h0m0s: 5; 6"},
		{name: "wavelengths", text: "time,400,410\n2021-06-01,1,2\n2021-06-02,3,4\n", want: "400,410 every 24h0m0s: 1 2; 3 4"},
		{
			name: "Campbell", want: "Batt,Air every 1h0m0s: 12.5 _; 12.4 3",
			text: "\"TOA5\",\"x\",\"CR1000\",\"12\"\n\"TIMESTAMP\",\"RECORD\",\"Batt\",\"Air\"\n\"TS\",\"RN\",\"Volts\",\"Deg C\"\n\"\",\"\",\"Smp\",\"Avg\"\n" +
				"\"2021-06-01 01:00:00\",0,12.5,\"NAN\"\n\"2021-06-01 02:00:00\",1,12.4,3\n",
		},
		{
			name: "buoy", want: "WSPD every 1h0m0s: 5; 6",
			text: "#YY  MM DD hh mm WSPD\n#yr  mo dy hr mn m/s\n2021 06 01 01 00 5.0\n2021 06 01 02 00 6.0\n",
		},
	})
}

func TestRestartedClockKeepsRunsApart(t *testing.T) {
	var times []string
	for i := range 40 {
		times = append(times, fmt.Sprint(i%20))
	}
	got := sketch(t, openText(t, timed("time", times...), table.Options{}))
	contains(t, got, "a every 1s: 0; 1; 4;", "361; | 400; 441")
}

func TestGridFollowsSummerTime(t *testing.T) {
	text := timed("time", "2021-10-31 01:00", "2021-10-31 01:30", "2021-10-31 02:00", "2021-10-31 02:30", "2021-10-31 02:00", "2021-10-31 03:00")
	got := rewrite(t, openText(t, text, table.Options{Every: 30 * time.Minute}), table.Output{}, math.NaN())
	contains(t, got, "02:30,9\n2021-10-31 02:00,16\n2021-10-31 02:30,\n2021-10-31 03:00,25\n")
}

func TestLabels(t *testing.T) {
	for text, want := range map[string]table.Label{
		"d,h,a\n2021-06-01,02:00,1\n2021-06-01,01:00,2\n": {Text: "2021-06-01 01:00"},
		"a,id\n1,x\n2,y\n":                 {Text: "x"},
		"a\n1\n2\n":                        {Text: "row 1"},
		"device,a\np,1\nq,2\np,3\nq,4.5\n": {Text: "row 1", Device: "p"},
	} {
		got, err := openText(t, text, table.Options{}).Label(0)
		if must(t, err); got != want {
			t.Errorf("%q starts with %v", text, got)
		}
	}
}

func TestATimeColumnForEachSensorMustAgree(t *testing.T) {
	file := func(secondStep int) string {
		text := "a time,a,b time,b\n"
		for i := range 6 {
			text += fmt.Sprintf("2021-03-04 10:%02d:00,%d.5,2021-03-04 10:%02d:01,%d.5\n", i, i*i, secondStep*i, i%3)
		}
		return text
	}
	equal(t, openText(t, file(1), table.Options{}).Layout().Step.String(), "1m0s")
	_, err := tryText(file(5), table.Options{})
	contains(t, fmt.Sprint(err), "a time and b time tell different times", "--time 1")
	equal(t, strings.Join(openText(t, file(5), table.Options{Time: []string{"1"}}).Layout().Names(), " "), "a b")
}
