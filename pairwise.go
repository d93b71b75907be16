package noether

import (
	"context"
	"errors"

	"gonum.org/v1/gonum/mat"

	"github.com/noether/noether/internal/blend"
	"github.com/noether/noether/internal/kernel"
	"github.com/noether/noether/pairwise"
)

// byRows copies a stretch's channels, one row after another.
func byRows(s blend.Stretch) kernel.Matrix[float64] {
	rows := kernel.New[float64](s.Rows(), s.Traces.Rows)
	kernel.Transpose(rows, s.Traces)
	return rows
}

func byChannels(rows kernel.Matrix[float64]) kernel.Matrix[float64] {
	traces := blend.NewTraces(rows.Cols, rows.Rows)
	kernel.Transpose(traces, rows)
	return traces
}

func (m *Model) learnPairwise(ctx context.Context, s blend.Stretch, cfg Config) (*pairwise.Model, error) {
	if len(m.owners) < 2 {
		return nil, errors.New("the pairwise method needs two sensors that vary")
	}
	var settings pairwise.Config
	for _, pair := range m.links {
		for a, ownerA := range m.owners {
			for b, ownerB := range m.owners {
				if pair == [2]int{ownerA, ownerB} {
					settings.Links = append(settings.Links, [2]int{a, b})
				}
			}
		}
	}
	if cfg.Progress != nil {
		settings.Progress = func(done, total int) { cfg.Progress(float64(done) / float64(total)) }
	}
	rows := byRows(s)
	data := mat.NewDense(rows.Rows, rows.Cols, rows.Data)
	if cfg.From != nil {
		return cfg.From.pairwise.Resume(settings).Fit(ctx, data)
	}
	return pairwise.Learn(ctx, data, settings)
}

func inferPairwise(network *pairwise.Model, s blend.Stretch, intervals bool) blend.Estimates {
	rows, work := byRows(s), network.NewWorkspace()
	if !intervals {
		for t := range rows.Rows {
			work.Fill(rows.Row(t))
		}
		return blend.Estimates{Values: byChannels(rows)}
	}
	widths, estimates := blend.NewTraces(rows.Cols, rows.Rows), make([]pairwise.Estimate, rows.Cols)
	for t := range rows.Rows {
		work.Infer(estimates, rows.Row(t))
		for c, e := range estimates {
			rows.Set(t, c, e.Value)
			widths.Set(c, t, max(e.Hi-e.Value, e.Value-e.Lo))
		}
	}
	return blend.Estimates{Values: byChannels(rows), Widths: widths}
}

func denoisePairwise(network *pairwise.Model, s blend.Stretch) (clean blend.Traces, noise []float64) {
	rows, work := byRows(s), network.NewWorkspace()
	for t := range rows.Rows {
		work.Denoise(rows.Row(t))
	}
	for c := range rows.Cols {
		noise = append(noise, network.Noise(c)*network.Noise(c))
	}
	return byChannels(rows), noise
}
