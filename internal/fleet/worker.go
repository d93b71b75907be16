package fleet

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/noether/noether/internal/live"
)

const (
	// A partition saves its devices' states after so many bytes of rows, or so
	// long. That bounds what its next worker must replay.
	saveBytes = 16 << 20
	// saveBytesEach keeps the states of many devices from outweighing their rows.
	saveBytesEach = 4 << 10
	saveEvery     = 15 * time.Minute

	stopPatience = 5 * time.Second // for the last commit and save
)

// A worker answers one partition's rows. It commits answers together with the
// place that they reach, and saves states less often. Its successor replays the
// rows since the last save, and stays silent up to the last commit.
type worker struct {
	*Service
	partition       string
	answered, saved ledger
	at              position
	replayed        position // the end of what an earlier worker has answered
	unsaved         int64    // bytes of rows
	devices         map[string]*device
	parsers         map[parserKey]*live.JSONParser
	warnedOfPace    bool // since the last save
	outbox          *outbox
	flying          *outbox // being committed; nil if none is
	launched        position
	landed          chan error
	row             live.Row
}

// A parserKey holds what a parser depends on: a file, and the settings of its name.
type parserKey struct {
	model    *loadedModel
	name     string
	revision uint64
}

// work serves a partition until ctx ends or another worker takes it.
func (s *Service) work(ctx context.Context, partition int) error {
	name := strconv.Itoa(partition)
	w := &worker{
		Service: s, partition: name, devices: map[string]*device{}, parsers: map[parserKey]*live.JSONParser{},
		outbox: newOutbox(), landed: make(chan error, 1),
		answered: ledger{store: s.store, stream: s.store.out, subject: answeredPrefix + name},
		saved:    ledger{store: s.store, stream: s.store.state, subject: savedPrefix + name},
	}
	if err := w.claim(ctx); err != nil {
		return err
	}
	s.metrics.partitions.Inc()
	defer s.metrics.partitions.Dec()

	// What is under way when ctx ends gets some time to finish.
	lingering, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(stopPatience, cancel) })()
	messages, err := follow(lingering, s.store.rows, rowsPrefix+name, w.at.Message+1)
	if err != nil {
		return err
	}
	readers := make(chan *nats.Msg, 1024)
	subscription, err := s.store.conn.ChanSubscribe(settlePrefix+name, readers)
	if err != nil {
		return err
	}
	defer func() { _ = subscription.Unsubscribe() }()         // it fails only on a closed connection
	ticker := time.NewTicker(saveEvery/2 + rand.N(saveEvery)) // so that partitions do not all save at once
	defer ticker.Stop()
	for err == nil {
		select {
		case <-ctx.Done():
			return w.save(lingering)
		case <-ticker.C:
			err = w.save(lingering)
		case outcome := <-w.landed:
			err = w.land(outcome)
		case reader := <-readers:
			w.hold(reader)
		case msg, open := <-messages:
			if !open {
				return errConsumerLost
			}
			err = w.answer(lingering, msg)
			if err == nil && w.isSaveDue() {
				err = w.save(lingering)
			}
		}
		if err == nil && w.flying == nil && len(messages) == 0 {
			err = w.launch(lingering)
		}
	}
	return err
}

// claim takes both ledgers. The last step fails if another worker has come in
// between, so no two workers hold one ledger each.
func (w *worker) claim(ctx context.Context) error {
	if err := w.answered.claim(ctx); err != nil {
		return err
	}
	if err := w.saved.claim(ctx); err != nil {
		return err
	}
	w.at, w.replayed, w.launched = w.saved.mark, w.answered.mark, w.answered.mark
	if err := w.answered.write(ctx, nil, w.answered.mark); err != nil {
		return err
	}
	return w.trim(ctx)
}

func (w *worker) answer(ctx context.Context, msg jetstream.Msg) error {
	meta, err := msg.Metadata()
	if err != nil {
		return err
	}
	w.at, w.unsaved = position{Message: meta.Sequence.Stream}, w.unsaved+int64(len(msg.Data()))
	revision, parcels, err := readRows(msg.Data())
	if err != nil {
		w.log.Error("skipping a message that is not the service's own", "partition", w.partition, "sequence", w.at.Message)
		return nil //nolint:nilerr // it must not hold up the partition
	}
	if err := w.wake(ctx, parcels); err != nil {
		return err
	}
	for _, p := range parcels {
		r, whole := receipt{}, !w.replayed.covers(position{w.at.Message, w.at.Items + 1})
		for _, it := range p.items {
			if w.outbox.isFull(w.cfg.Limits.Results) || it.kind == forgetItem {
				if err := w.launch(ctx); err != nil {
					return err
				}
			}
			w.at.Items++
			// Each item has an arrival time of its own, so that notices can be paged.
			if err := w.apply(ctx, it, revision, meta.Timestamp.UnixNano()+int64(w.at.Items), &r); err != nil {
				return fmt.Errorf("device %q: %w", it.device, err)
			}
		}
		if p.reply != "" && whole {
			// The answers follow from rows that are durable, so the sender need not
			// wait for the commit. Without a receipt it reports its rows as pending.
			if data, err := json.Marshal(r); err == nil {
				_ = w.store.conn.Publish(p.reply, data)
			}
		}
	}
	return nil
}

func (w *worker) apply(ctx context.Context, it item, revision uint64, now int64, r *receipt) error {
	d := w.devices[it.device]
	if w.at.Message <= d.restored {
		return nil // a save that was cut short has got this far with the device
	}
	d.through, d.dirty = w.at.Message, true
	silent := w.replayed.covers(w.at)
	switch it.kind {
	case assignItem:
		d.assigned, d.model = string(it.text), nil
		return nil
	case forgetItem:
		if *d = (device{through: d.through, dirty: true}); !silent {
			w.outbox.erase(it.device)
		}
		return nil
	}
	if err := w.equip(ctx, it.device, d, revision); err != nil {
		return err
	}
	key := parserKey{d.model, d.modelName, d.revision}
	parser := w.parsers[key]
	if parser == nil {
		parser = live.NewJSONParser(d.model.schema, live.Keys{Device: live.None, Missing: d.entry.Missing})
		w.parsers[key] = parser
	}
	row := &w.row
	parser.Parse(it.text, row)
	if row.Address(it.device); row.Err == nil && !row.Timed && row.Accept == "" {
		row.Err = errUntimed
	}
	answer := live.Answer{Status: live.Early, Message: "the device's first row is over a year in the future; set its clock, or the service's"}
	if !d.StartsAhead(row, now) {
		answer = d.Take(row, now)
	}
	if answer.Pace != 0 && !silent {
		if w.metrics.offPace.Inc(); !w.warnedOfPace {
			w.log.Warn("rows come at another rate than the model learned from", "device", it.device, "apart", answer.Pace.String(), "model", d.modelName, "learned", d.model.Step().String())
			w.warnedOfPace = true
		}
	}
	if answer.Line, answer.Received = it.line, now; !silent {
		w.outbox.add(d, row, answer, r)
	}
	return nil
}

// isSaveDue also keeps answered rows from taking more than a quarter of the backlog.
func (w *worker) isSaveDue() bool {
	return w.unsaved > min(max(saveBytes, saveBytesEach*int64(len(w.devices))), w.cfg.Limits.Backlog/int64(4*w.store.partitions))
}

// save stores the devices that have changed, lets go of those that have not, and
// drops the rows that no replay needs any more.
func (w *worker) save(ctx context.Context) error {
	if err := w.commit(ctx); err != nil {
		return err
	}
	var messages []*nats.Msg
	size := 0
	for name, d := range w.devices {
		if !d.dirty {
			delete(w.devices, name)
			continue
		}
		state, err := d.marshal()
		if err != nil {
			return err
		}
		messages, size, d.dirty = append(messages, newMessage(statePrefix+token(name), state)), size+len(state), false
		if len(messages) == mostBatched || size > commitBytes {
			if err := w.insist(ctx, &w.saved, messages, w.saved.mark); err != nil {
				return err
			}
			messages, size = nil, 0
		}
	}
	clear(w.parsers)
	w.warnedOfPace = false
	if w.unsaved = 0; w.at.Message == w.saved.mark.Message {
		return nil
	}
	if err := w.insist(ctx, &w.saved, messages, position{w.at.Message, math.MaxInt32}); err != nil {
		return err
	}
	return w.trim(ctx)
}

func (w *worker) trim(ctx context.Context) error {
	if err := w.answered.trim(ctx); err != nil || w.saved.mark.Message == 0 {
		return err
	}
	return w.store.rows.Purge(ctx, jetstream.WithPurgeSubject(rowsPrefix+w.partition), jetstream.WithPurgeSequence(w.saved.mark.Message+1))
}
