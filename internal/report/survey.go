package report

import (
	"context"
	"math"
	"math/rand/v2"
	"time"

	"github.com/noether/noether/series"
)

// A Survey is a first look at a log: its extent, its gaps and a sample of rows.
type Survey struct {
	Rows   int
	Absent int // rows that the log's times skip
	// First and Last are zero unless the rows have dates that never run backwards.
	First, Last time.Time
	Starts      []int // the rows that do not continue the one before

	src     series.Source
	layout  series.Layout
	rising  bool // the rows have times that never run backwards
	dated   bool // the rows have dates, in whatever order
	missing []int
	sample  []float64 // whole rows
}

// NewSurvey scans the source once.
func NewSurvey(ctx context.Context, src series.Source) (*Survey, error) {
	const sampleRows, sampleCells = 6000, 4 << 20
	s := &Survey{src: src, layout: src.Layout(), rising: true}
	width := len(s.layout.Sensors)
	s.missing = make([]int, width)
	share := float64(min(sampleRows, sampleCells/width)) / float64(s.layout.Rows)
	random := rand.New(rand.NewPCG(1, 1)) // even steps could fall in with a period
	var first, last int64
	err := src.Scan(ctx, func(b series.Block) error {
		s.rising = s.rising && b.Times != nil
		if s.Rows == 0 && len(b.Times) > 0 {
			first, last = b.Times[0], b.Times[0]
		}
		for i := range b.Rows {
			row := b.Values[i*width:][:width]
			for j, x := range row {
				if math.IsNaN(x) {
					s.missing[j]++
				}
			}
			if random.Float64() < share {
				s.sample = append(s.sample, row...)
			}
			if b.Absent != nil && b.Absent[i] == series.Break {
				s.Starts = append(s.Starts, s.Rows)
			} else if b.Absent != nil {
				s.Absent += b.Absent[i]
			}
			if s.rising {
				s.rising, last = b.Times[i] >= last, b.Times[i]
			}
			s.Rows++
		}
		return nil
	})
	s.rising = s.rising && last > first
	// Times that start this near to 1970 count from the start of a run.
	if s.dated = time.Duration(first).Abs() > 365*24*time.Hour; s.dated && s.rising {
		s.First, s.Last = time.Unix(0, first).UTC(), time.Unix(0, last).UTC()
	}
	return s, err
}

// column returns the sample of a sensor, or nil if the log lacks it.
func (s *Survey) column(name string) []float64 {
	for j, sensor := range s.layout.Sensors {
		if sensor.Name == name {
			var values []float64
			for cell := j; cell < len(s.sample); cell += len(s.layout.Sensors) {
				values = append(values, s.sample[cell])
			}
			return values
		}
	}
	return nil
}
