package stamp

import (
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/noether/noether/internal/property"
)

var layouts = []string{
	time.DateTime, time.RFC3339, "2006-01-02T15:04:05.000000-0700", "20060102T150405Z0700", "02/01/2006 15:04:05", "01/02/2006 03:04:05 PM",
	"2.1.06 15:04:05", "02-Jan-2006 15:04:05,000", "January 2, 2006 15:04:05", time.RFC1123Z, "2006-01-02 15:04:05 -0700 MST",
}

func TestReadsWhatTheTimePackageWrites(t *testing.T) {
	property.Check(t, 100, func(t *rapid.T) {
		zone := time.FixedZone("ABC", 900*rapid.IntRange(-48, 56).Draw(t, "offset"))
		when := time.Unix(rapid.Int64Range(1e6, 3e9).Draw(t, "seconds"), 0).In(zone)
		later := when.Add(time.Duration(rapid.Int64Range(0, 1e7).Draw(t, "wait")) * time.Second)
		_, offset := when.Zone()
		for _, layout := range layouts {
			text, monthFirst := []byte(when.Format(layout)), strings.HasPrefix(layout, "01")
			got, ok := Parse(text, monthFirst)
			if !ok || got.Wall != (when.Unix()+int64(offset))*1e9 || got.Shape&HasZone != 0 && got.Unix() != when.UnixNano() {
				t.Fatalf("%s is read as %v", text, got)
			}
			wall := got.Wall + int64(later.Sub(when))
			spelled, exact := AppendLike(nil, text, monthFirst, false, wall)
			if back, _ := Parse(spelled, monthFirst); !exact || back.Wall != wall || back.Offset != got.Offset {
				t.Fatalf("%v is spelled %s after %s", later, spelled, text)
			}
		}
	})
}

func TestRefusals(t *testing.T) {
	for _, text := range strings.Split("2021-02-30|2021-13-01|2021-01-01 25:00|12.30|1.5|2021|10-20|1 2 3|192.168.1.1|2021-01-01 12:00 x|13:00 PM|9999-01-01|row-1", "|") {
		if got, ok := Parse([]byte(text), false); ok {
			t.Errorf("%s is read as %v", text, got)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, layout := range layouts {
		f.Add(layout, int64(0))
	}
	f.Fuzz(func(t *testing.T, text string, wall int64) {
		got, ok := Parse([]byte(text), false)
		if spelled, _ := AppendLike(nil, []byte(text), false, false, wall); ok && (len(spelled) == 0 || got.Shape&(HasDate|HasClock) == 0) {
			t.Fatalf("%q is read as %v", text, got)
		}
		for _, count := range Units {
			count.Parse([]byte(text), '.')
		}
	})
}
