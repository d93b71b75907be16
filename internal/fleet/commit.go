package fleet

import (
	"context"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
)

// launch starts to commit the outbox, once the commit before it has ended. The
// worker goes on meanwhile, so the slower the disk, the larger the commits.
func (w *worker) launch(ctx context.Context) error {
	if err := w.await(); err != nil || w.launched.covers(w.at) {
		return err
	}
	w.flying, w.outbox, w.launched = w.outbox, newOutbox(), w.at
	messages, mark := w.flying.messages(), w.at
	go func() { w.landed <- w.insist(ctx, &w.answered, messages, mark) }()
	return nil
}

func (w *worker) await() error {
	if w.flying == nil {
		return nil
	}
	return w.land(<-w.landed)
}

func (w *worker) land(outcome error) error {
	if outcome == nil {
		w.flying.settle(w.metrics)
	}
	w.flying = nil
	return outcome
}

// commit returns once all answers so far are stored.
func (w *worker) commit(ctx context.Context) error {
	if err := w.launch(ctx); err != nil {
		return err
	}
	return w.await()
}

// insist writes until it succeeds or is overtaken. A full stream thus holds the
// partition up, and in turn its senders.
func (w *worker) insist(ctx context.Context, l *ledger, messages []*nats.Msg, mark position) error {
	for tries, wait := 0, retryPause; ; tries, wait = tries+1, min(2*wait, time.Second) {
		err := errDiskFull
		if l == &w.saved || !w.diskFull.Load() {
			err = l.write(ctx, messages, mark)
		}
		if err == nil || isOvertaken(err) || !pause(ctx, wait) {
			return err
		}
		if tries%60 == 2 {
			w.log.Warn("cannot store; waiting", "subject", l.subject, "error", err)
		}
	}
}

// hold answers a reader once the answers so far for its device are stored.
func (w *worker) hold(reader *nats.Msg) {
	for _, o := range []*outbox{w.outbox, w.flying} {
		if o != nil && o.holds(string(reader.Data)) && len(o.readers) < mostBatched {
			o.readers = append(o.readers, reader)
			return
		}
	}
	_ = reader.Respond(nil) // otherwise it stops waiting by itself
}

// settle waits until the answers that a device's receipts have promised can be
// read. It gives up soon, since a reader is better served by those that are there.
func (st *store) settle(ctx context.Context, device string) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	_, _ = st.conn.RequestWithContext(ctx, settlePrefix+strconv.Itoa(st.partitionOf(device)), []byte(device))
}
