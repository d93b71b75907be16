package fleet

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"strconv"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// mostBatched is the number of messages in an atomic batch, below JetStream's 1,000.
const mostBatched = 900

// publishAll stores all messages or none, with one round of syncs. It returns
// the last one's sequence.
func (st *store) publishAll(ctx context.Context, messages []*nats.Msg) (uint64, error) {
	select {
	case st.batches <- struct{}{}:
		defer func() { <-st.batches }()
	case <-ctx.Done():
		return 0, ctx.Err()
	}
	last := messages[len(messages)-1]
	if len(messages) > 1 {
		id := rand.Text()
		for i, msg := range messages {
			msg.Header.Set("Nats-Batch-Id", id)
			msg.Header.Set("Nats-Batch-Sequence", strconv.Itoa(i+1))
			if msg == last {
				msg.Header.Set("Nats-Batch-Commit", "1")
			} else if err := st.conn.PublishMsg(msg); err != nil {
				return 0, err
			}
		}
	}
	// Only the last message would be sent again, so the caller does the retrying.
	ack, err := st.js.PublishMsg(ctx, last, jetstream.WithRetryAttempts(0))
	if err != nil {
		return 0, err
	}
	return ack.Sequence, nil
}

func newMessage(subject string, data []byte) *nats.Msg {
	return &nats.Msg{Subject: subject, Header: nats.Header{}, Data: data}
}

// A position is a place among a partition's rows.
type position struct {
	Message uint64 `json:"message"` // its sequence in the stream
	Items   int    `json:"items"`   // of that message, that lie before the place
}

func (p position) covers(q position) bool {
	return p.Message > q.Message || p.Message == q.Message && p.Items >= q.Items
}

// A ledger writes to a stream on behalf of one partition. Every write carries a
// mark of how far the partition has come, and succeeds only if the latest mark is
// the writer's own. So a worker that has been replaced can write nothing more,
// and a write that is tried again cannot land twice.
type ledger struct {
	store    *store
	stream   jetstream.Stream
	subject  string
	sequence uint64 // of the latest mark
	mark     position
}

// claim reads the mark and writes it again, which shuts out every earlier writer.
func (l *ledger) claim(ctx context.Context) error {
	latest, err := lastOn(ctx, l.stream, l.subject)
	if err != nil {
		return err
	}
	if latest != nil {
		l.sequence = latest.Sequence
		if err := json.Unmarshal(latest.Data, &l.mark); err != nil {
			return errDamaged
		}
	}
	return l.write(ctx, nil, l.mark)
}

// trim drops all marks but the latest. A rollup in each write would do the same,
// but would search the whole stream each time.
func (l *ledger) trim(ctx context.Context) error {
	return l.stream.Purge(ctx, jetstream.WithPurgeSubject(l.subject), jetstream.WithPurgeKeep(1))
}

func (l *ledger) write(ctx context.Context, messages []*nats.Msg, mark position) error {
	data, err := json.Marshal(mark)
	if err != nil {
		return err
	}
	last := newMessage(l.subject, data)
	last.Header.Set(jetstream.ExpectedLastSubjSeqHeader, strconv.FormatUint(l.sequence, 10))
	if l.stream.CachedInfo().Config.AllowMsgTTL {
		last.Header.Set(jetstream.MsgTTLHeader, "never") // it must outlast the results' retention
	}
	sequence, err := l.store.publishAll(ctx, append(messages, last))
	if err == nil {
		l.sequence, l.mark = sequence, mark
	}
	return err
}
