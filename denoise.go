package noether

import (
	"context"
	"math"

	"github.com/noether/noether/internal/blend"
	"github.com/noether/noether/series"
)

// DenoiseConfig steers [Model.Denoise]. The zero value suits most logs.
type DenoiseConfig struct {
	// Progress, if set, is told the share of the rows that is done.
	Progress func(done float64)
}

// A DenoiseSummary says what denoising did to each of the source's sensors.
type DenoiseSummary struct {
	Rows    int              `json:"rows"`
	Sensors []DenoisedSensor `json:"sensors"`
}

// DenoisedSensor is one sensor's part of a [DenoiseSummary], in its own unit.
type DenoisedSensor struct {
	Name string `json:"name"`
	// Noise is the estimated standard deviation of the noise. It is zero for a
	// sensor that is clean, or whose noise cannot be told from its signal.
	Noise  float64 `json:"noise"`
	Change float64 `json:"change"` // root mean square, over its readings
}

// Denoise pulls each reading towards what the other readings say, by as much
// as the sensor's noise explains, and passes all rows to emit in order. The
// results have the source's columns. Gaps stay gaps, and wild readings, those
// of a sensor with a few levels and those of one at rest stay as they are.
func (m *Model) Denoise(ctx context.Context, src series.Source, cfg DenoiseConfig, emit func(Rows) error) (*DenoiseSummary, error) {
	job, err := m.newFilling(ctx, src, FillConfig{})
	if err != nil {
		return nil, err
	}
	job.columns = job.columns[:len(src.Layout().Sensors)]
	summary := &DenoiseSummary{Rows: job.rows, Sensors: make([]DenoisedSensor, len(job.columns))}
	done := 0
	err = inWindows(ctx, src, job.rows, job.denoise, func(part denoisedWindow) error {
		for column, s := range part.sensors {
			sum := &summary.Sensors[column]
			sum.Noise, sum.Change = math.Hypot(sum.Noise, s.Noise), math.Hypot(sum.Change, s.Change)
		}
		if done += part.Len; cfg.Progress != nil {
			cfg.Progress(float64(done) / float64(job.rows))
		}
		return emit(part.Rows)
	})
	if err != nil {
		return nil, err
	}
	for column, c := range job.columns {
		s, root := summary.Sensors[column], math.Sqrt(float64(max(1, job.rows-c.missing)))
		summary.Sensors[column] = DenoisedSensor{c.name, s.Noise / root, s.Change / root}
	}
	return summary, nil
}

// DenoiseAll is [Model.Denoise] for a result that fits in memory.
func (m *Model) DenoiseAll(ctx context.Context, src series.Source) (Rows, error) {
	var all Rows
	_, err := m.Denoise(ctx, src, DenoiseConfig{}, all.add)
	return all, err
}

type denoisedWindow struct {
	Rows
	sensors []DenoisedSensor // with roots of sums of squares, not of their means
}

func (f *filling) denoise(w *window) denoisedWindow {
	m := f.model
	out := denoisedWindow{f.readings(w), make([]DenoisedSensor, len(f.columns))}
	stretch, places := m.encode(&w.chunk, f.places, m.Ordered())
	var clean blend.Traces
	var noise []float64
	if m.pairwise != nil {
		clean, noise = denoisePairwise(m.pairwise, stretch)
	} else {
		clean, noise = m.blend.Denoise(stretch)
	}
	for column := range f.columns {
		c := &f.columns[column]
		p := &c.profile
		if c.sensor < 0 || p.Channels() == 0 || p.Levels != nil || c.course.isExact() {
			continue
		}
		variance := noise[m.firstChannel[c.sensor]]
		if p.Turn > 0 {
			variance += noise[m.firstChannel[c.sensor]+1]
		}
		var count, squares float64
		for i := 0; i < out.Len && variance > 0; i++ {
			cell := &out.Values[i*len(f.columns)+column]
			value := m.decode(clean, c.sensor, places[w.from+i])
			if math.IsNaN(value) || p.Rest != nil && *cell == *p.Rest {
				continue
			}
			change := p.Difference(p.Possible(value), *cell) / p.Scale
			count, squares, *cell = count+1, squares+change*change, p.Possible(value)
		}
		out.sensors[column] = DenoisedSensor{Noise: p.Scale * math.Sqrt(count*variance), Change: p.Scale * math.Sqrt(squares)}
	}
	return out
}
