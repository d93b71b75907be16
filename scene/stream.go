package scene

import (
	"context"
	"fmt"
	"iter"

	"github.com/noether/noether/internal/parallel"
)

// A Clip yields frames in order. It must not reuse their memory, and it ends
// with its first error.
type Clip = iter.Seq2[Image, error]

// A Stream yields the cues of a clip's steps, on the same terms as a [Clip].
type Stream = iter.Seq2[Cues, error]

// Of yields frames or cues that are in memory.
func Of[T Image | Cues](items ...T) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for _, item := range items {
			if !yield(item, nil) {
				return
			}
		}
	}
}

// Map yields work's result for each step of a stream, in order. Steps are
// worked on all cores at once, so a result comes a few steps after its input.
// No work is left running when the iteration ends.
func Map(ctx context.Context, stream Stream, work func(Cues) (Cues, error)) Stream {
	type result struct {
		cues Cues
		err  error
	}
	return func(yield func(Cues, error) bool) {
		var pending []chan result
		defer func() {
			for _, unread := range pending {
				<-unread
			}
		}()
		// deliver yields results until no more than keep are pending.
		deliver := func(keep int) bool {
			for len(pending) > keep {
				oldest := <-pending[0]
				pending = pending[1:]
				if !yield(oldest.cues, oldest.err) || oldest.err != nil {
					return false
				}
			}
			return true
		}
		step := 0
		for c, err := range stream {
			if err == nil {
				err = ctx.Err()
			}
			if err != nil {
				if deliver(0) {
					yield(Cues{}, err)
				}
				return
			}
			done := make(chan result, 1)
			pending = append(pending, done)
			step++
			go func(step int) {
				out, err := work(c)
				done <- result{out, atStep(step, err)}
			}(step)
			if !deliver(lookahead(c)) {
				return
			}
		}
		deliver(0)
	}
}

// lookahead is the number of steps to work on at once. Large frames are spread
// over the cores by bands, so they need few and memory stays bounded.
func lookahead(c Cues) int {
	const pixelsInFlight = 1 << 22
	width, height := c.Size()
	return min(2*parallel.Workers(), max(1, pixelsInFlight/max(width*height, 1)))
}

func atStep(step int, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("frame %d: %w", step, err)
}
