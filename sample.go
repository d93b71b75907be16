package noether

import (
	"context"
	"encoding/binary"
	"hash/fnv"
	"math"

	"github.com/noether/noether/series"
)

// Learning reads a bounded sample: more rows would cost time and add little.
const (
	sampleRows  = 32768
	sampleCells = 6 << 20
	// A sensor is looked for outside the sample until it has this many readings.
	wantedReadings = 300
)

// sample returns all the rows of a short log, and pieces spread evenly over a
// long one, together with the number of rows and each sensor's extremes.
func sample(ctx context.Context, src series.Source) (kept *chunk, rows int, extremes [][2]float64, err error) {
	const pieces, grain = 8, 256
	layout := src.Layout()
	kept = &chunk{width: len(layout.Sensors)}
	budget := max(4096, min(sampleRows, sampleCells/kept.width))
	planned := func(row int) bool {
		if layout.Rows <= budget {
			return row < budget
		}
		length := budget / pieces
		piece := min(pieces-1, row*(pieces-1)/(layout.Rows-length))
		return row-piece*(layout.Rows-length)/(pieces-1) < length
	}

	counts := make([]int, kept.width)
	extremes = make([][2]float64, kept.width)
	for j := range extremes {
		extremes[j] = [2]float64{math.Inf(1), math.Inf(-1)}
	}
	spare, extra, last := budget/2, 0, -1
	err = scan(ctx, src, func(b series.Block) error {
		for i := range b.Rows {
			row := b.Values[i*kept.width:][:kept.width]
			for j, x := range row {
				if !known(x) {
					continue
				}
				if x < extremes[j][0] {
					extremes[j][0] = x
				}
				if x > extremes[j][1] {
					extremes[j][1] = x
				}
				if extra == 0 && counts[j] < wantedReadings && (spare > 0 || counts[j] == 0) {
					extra = grain
				}
			}
			if planned(rows) || extra > 0 {
				kept.addRow(b, i, last == rows-1)
				for j, x := range row {
					if known(x) {
						counts[j]++
					}
				}
				if !planned(rows) {
					spare--
				}
				last, extra = rows, max(0, extra-1)
			}
			rows++
		}
		return nil
	})
	return kept, rows, extremes, err
}

// A footprint lets a model recognise rows that it has learned from.
type footprint struct {
	// First and Last are Unix nanoseconds, if the log had times.
	First int64 `json:"first,omitempty"`
	Last  int64 `json:"last,omitempty"`
	// Digest covers the sample's readings, in any order.
	Digest uint32 `json:"digest"`
}

func (c *chunk) footprint() footprint {
	var f footprint
	for i, t := range c.times {
		if i == 0 || t < f.First {
			f.First = t
		}
		if i == 0 || t > f.Last {
			f.Last = t
		}
	}
	var sum uint64
	for _, x := range c.values {
		if known(x) {
			sum += math.Float64bits(x)
		}
	}
	hash := fnv.New32a()
	hash.Write(binary.LittleEndian.AppendUint64(nil, sum))
	f.Digest = hash.Sum32()
	return f
}
