package fleet

import (
	"context"
	"maps"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// sweepGrace far outlasts an upload, and a worker's delay in hearing of a revision.
const sweepGrace = time.Hour

// sweepModels deletes the files and revisions that no row can need any more. What
// it cannot delete now is left for the next time.
func (s *Service) sweepModels(ctx context.Context, now time.Time) {
	if err := s.catalog.sweep(ctx, now); err != nil {
		s.log.Warn("cannot delete replaced models", "error", err)
	}
}

func (c *catalog) sweep(ctx context.Context, now time.Time) error {
	rows, err := c.store.js.Stream(ctx, c.store.rows.CachedInfo().Config.Name)
	if err != nil {
		return err
	}
	horizon := now
	if state := rows.CachedInfo().State; state.Msgs > 0 && state.FirstTime.Before(now) {
		horizon = state.FirstTime // a replay would start here
	}
	horizon = horizon.Add(-sweepGrace)
	oldest, needed, err := c.since(ctx, horizon)
	if err != nil {
		return err
	}
	files, err := c.store.models.List(ctx)
	if err != nil {
		return err
	}
	for _, file := range files {
		if !needed[file.Name] && file.ModTime.Before(horizon) {
			if err := c.store.models.Delete(ctx, file.Name); err != nil {
				return err
			}
		}
	}
	if oldest == 1 { // JetStream reads a purge up to 1 as one of everything
		return nil
	}
	return c.store.catalog.Purge(ctx, jetstream.WithPurgeSequence(oldest))
}

// since returns the revision that held at a time, and the files of all from it on.
func (c *catalog) since(ctx context.Context, at time.Time) (oldest uint64, digests map[string]bool, err error) {
	stream, err := c.store.js.Stream(ctx, c.store.catalog.CachedInfo().Config.Name)
	if err != nil {
		return 0, nil, err
	}
	state, digests := stream.CachedInfo().State, map[string]bool{}
	for oldest = state.LastSeq; ; oldest-- {
		msg, err := stream.GetMsg(ctx, oldest)
		if err != nil {
			return 0, nil, err
		}
		r, err := readRevision(msg)
		if err != nil {
			return 0, nil, err
		}
		if maps.Copy(digests, r.digests()); oldest <= state.FirstSeq || msg.Time.Before(at) {
			return oldest, digests, nil
		}
	}
}
