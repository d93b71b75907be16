package transport

import (
	"context"
	"fmt"

	"github.com/noether/noether/transport/internal/field"
	"github.com/noether/noether/transport/internal/latent"
	"github.com/noether/noether/transport/internal/linalg"
)

// minSide is the smallest image in which a derivative means something.
const minSide = 6

func (l *learner) learnFields(ctx context.Context) (*Model, error) {
	grid := gridOf(l.info.Shape)
	links := l.choose(l.links, grid.MaxPairs(), l.rng)
	if most := field.Capacity(l.Degree); l.Operators > most {
		return nil, fmt.Errorf("fields of this degree allow at most %d operators, not %d", most, l.Operators)
	}
	if len(links) < l.Operators {
		return nil, fmt.Errorf("%w: %d that differ cannot show %d operators", ErrTooFew, len(links), l.Operators)
	}
	pairs, err := grid.Reduce(ctx, l.before.matrix(), l.after.matrix(), links)
	if err != nil {
		return nil, err
	}
	if err := align(ctx, pairs); err != nil {
		return nil, err
	}
	cuts := pairs.DropCuts()
	l.Progress(0.3)
	fit, err := pairs.Discover(ctx, l.Operators, l.Degree, l.rng)
	if err != nil {
		return nil, err
	}
	if fit.Ops.Rows == 0 {
		return nil, fmt.Errorf("%w: no smooth motion explains more of the change than it would of noise; for a change that is no motion, try --form dense", ErrUnidentified)
	}
	l.Progress(0.9)

	form, model := &fieldForm{grid: grid}, &Model{info: l.info}
	var c linalg.Matrix
	form.fields, c = latent.Unmix(fit.Ops, linalg.Pick(fit.Mean, fit.Usual()), field.Motions(fit.Ops))
	form.fields, c, model.info.Operators = standardize(form.fields, c, form.affine, func(m int) float64 { return grid.Speed(form.fields.Row(m)) })
	costs, changes, after, err := pairs.Check(ctx, form.fields, model.inference(0).periods)
	if err != nil {
		return nil, err
	}
	score := newScore(costs, changes, after)
	if score.mostly < 0.02 {
		return nil, fmt.Errorf("%w: motion explains next to none of the change; for a change that is no motion, try --form dense", ErrUnidentified)
	}
	model.form, model.drawn, model.noise = form, linalg.Clone(linalg.Rows(c, 0, min(c.Rows, maxDrawn))), score.noise
	model.info.Degree, model.info.Explained = field.Field(form.fields.Row(0)).Degree(), score.explained
	model.noteMisfits(cuts, len(links))
	return model, nil
}

// align finds each pair's own motion. Partners that differ as much as
// strangers do must be explained by it, if need be by a large turn.
func align(ctx context.Context, pairs *field.Pairs) error {
	const tooMuch = 0.1 // an affine motion takes any two digits nearly this close
	unexplained, err := pairs.Align(ctx, false)
	before, after := pairs.Planes()
	if err != nil || unexplained < tooMuch/4 || !strangers(before, after) {
		return err
	}
	if unexplained, err = pairs.Align(ctx, true); err == nil && unexplained > tooMuch && before.Rows > 1 {
		return ErrUnrelated
	}
	return err
}
