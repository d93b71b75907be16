package fleet

import (
	"bytes"
	"context"
	"errors"
	"math"
	"strconv"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/noether/noether/internal/live"
)

// mostReplyBytes ends a reply early; its reader goes on from the last line.
const mostReplyBytes = 64 << 20

// A pageReader reads one device's results or notices.
type pageReader struct {
	stream  jetstream.Stream
	subject string
	timeKey string // the field by which the lines are in order
}

// from returns the first page at or after a sequence, or nil.
func (r pageReader) from(ctx context.Context, sequence uint64) (*jetstream.RawStreamMsg, error) {
	msg, err := r.stream.GetMsg(ctx, sequence, jetstream.WithGetMsgSubject(r.subject))
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return nil, nil
	}
	return msg, err
}

func lastTime(page *jetstream.RawStreamMsg) int64 {
	last, err := strconv.ParseInt(page.Header.Get(lastHeader), 10, 64)
	if err != nil {
		return math.MinInt64 // the page is empty
	}
	return last
}

// seek returns the first page with a line after a time, by bisecting the
// stream's sequences, and the sequence of the last page.
func (r pageReader) seek(ctx context.Context, after int64) (first *jetstream.RawStreamMsg, end uint64, err error) {
	first, err = lastOn(ctx, r.stream, r.subject)
	if first == nil || lastTime(first) <= after {
		return nil, 0, err
	}
	end = first.Sequence
	// Pages before low are too early, and none lies from high up to first.
	for low, high, probe := uint64(1), end, uint64(1); low < high; probe = low + (high-low)/2 {
		page, err := r.from(ctx, probe)
		switch {
		case page == nil:
			return nil, 0, err
		case lastTime(page) <= after:
			low = page.Sequence + 1
		default:
			first, high = page, probe
		}
	}
	return first, end, nil
}

// read returns up to limit lines after a time.
func (r pageReader) read(ctx context.Context, after int64, limit int) ([]byte, error) {
	lines := []byte{}
	parser := live.NewJSONParser(nil, live.Keys{Time: r.timeKey})
	page, end, err := r.seek(ctx, after)
	for page != nil {
		for line := range bytes.Lines(page.Data) {
			if len(lines) == 0 {
				if at, ok := parser.Time(line); ok && at <= after {
					continue
				}
			}
			if lines, limit = append(lines, line...), limit-1; limit == 0 {
				return lines, nil
			}
		}
		if page.Sequence >= end || len(lines) > mostReplyBytes {
			break
		}
		page, err = r.from(ctx, page.Sequence+1)
	}
	return lines, err
}
