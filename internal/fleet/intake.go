package fleet

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/noether/noether/internal/live"
)

const (
	// A message takes parcels until it has this many bytes, and a parcel items.
	// With the longest line on top of each, it stays below NATS's usual 1 MiB.
	messageBytes = 384 << 10
	parcelBytes  = 128 << 10

	storePatience = 15 * time.Second // outlasts the election of a leader
)

var errDiskFull = errors.New("the disk is nearly full")

// An intake makes items durable in the rows stream. Whatever arrives for a
// partition during one write shares the next, and so its sync.
type intake struct {
	*Service
	queues []chan *delivery
	inbox  string
	serial atomic.Uint64

	mu      sync.Mutex
	waiting map[string]chan receipt // by reply subject
}

// A delivery is a parcel on its way into the stream.
type delivery struct {
	parcel
	size    int
	refused receipt // for items that were taken out
	stored  chan error
}

func newIntake(s *Service) (*intake, error) {
	in := &intake{Service: s, inbox: nats.NewInbox() + ".", waiting: map[string]chan receipt{}}
	for range s.store.partitions {
		in.queues = append(in.queues, make(chan *delivery, 256))
	}
	_, err := s.store.conn.Subscribe(in.inbox+"*", func(msg *nats.Msg) {
		var r receipt
		if to := in.stopWaiting(msg.Subject); to != nil && json.Unmarshal(msg.Data, &r) == nil {
			to <- r
		}
	})
	return in, err
}

func (in *intake) startWaiting() (string, chan receipt) {
	reply, from := in.inbox+strconv.FormatUint(in.serial.Add(1), 36), make(chan receipt, 1)
	in.mu.Lock()
	defer in.mu.Unlock()
	in.waiting[reply] = from
	return reply, from
}

func (in *intake) stopWaiting(reply string) chan receipt {
	in.mu.Lock()
	defer in.mu.Unlock()
	to := in.waiting[reply]
	delete(in.waiting, reply)
	return to
}

// submit returns without an error once the items are durable, and then waits up
// to patience for their answers. After an error some may be stored, but for each
// device only its first ones, so that all can be sent again.
func (in *intake) submit(ctx context.Context, items []item, patience time.Duration) (receipt, error) {
	if in.diskFull.Load() {
		return receipt{}, errDiskFull
	}
	shares := map[int][]item{}
	for _, it := range items {
		partition := in.store.partitionOf(it.device)
		shares[partition] = append(shares[partition], it)
	}
	var (
		senders sync.WaitGroup
		mu      sync.Mutex
		total   receipt
		failure error
	)
	for partition, share := range shares {
		senders.Go(func() {
			r, err := in.submitShare(ctx, partition, share, patience)
			mu.Lock()
			defer mu.Unlock()
			if total.add(r); err != nil {
				failure = err
			}
		})
	}
	senders.Wait()
	return total, failure
}

func (in *intake) submitShare(ctx context.Context, partition int, items []item, patience time.Duration) (total receipt, err error) {
	type awaited struct {
		items int
		from  chan receipt
	}
	var sent []awaited
	for len(items) > 0 {
		d, n := &delivery{stored: make(chan error, 1)}, 0
		for ; n < len(items) && d.size < parcelBytes; n++ {
			d.size += items[n].size()
		}
		d.items, items = items[:n:n], items[n:]
		var from chan receipt
		if patience > 0 {
			d.reply, from = in.startWaiting()
			defer in.stopWaiting(d.reply)
		}
		if err := in.deliver(ctx, partition, d); err != nil {
			return total, err
		}
		if total.add(d.refused); len(d.items) > 0 {
			sent = append(sent, awaited{len(d.items), from})
		}
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for _, a := range sent {
		select {
		case r := <-a.from:
			total.add(r)
		case <-ctx.Done():
			total.Pending += a.items
		}
	}
	return total, nil
}

func (in *intake) deliver(ctx context.Context, partition int, d *delivery) error {
	select {
	case in.queues[partition] <- d:
	case <-ctx.Done():
		return ctx.Err()
	}
	select {
	case err := <-d.stored:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// write stores a partition's deliveries until ctx ends.
func (in *intake) write(ctx context.Context, partition int) {
	for queue := in.queues[partition]; ; {
		var group []*delivery
		select {
		case d := <-queue:
			group = append(group, d)
		case <-ctx.Done():
			return
		}
		for size := group[0].size; size < messageBytes && len(queue) > 0; {
			group = append(group, <-queue)
			size += group[len(group)-1].size + len(in.inbox) + 20
		}
		// The id lets JetStream drop a copy whose first acknowledgement was lost.
		id, deadline := rand.Text(), time.Now().Add(storePatience)
		err := in.writeGroup(ctx, partition, group, id)
		for err != nil && !isFull(err) && time.Now().Before(deadline) && pause(ctx, retryPause) {
			err = in.writeGroup(ctx, partition, group, id)
		}
		for _, d := range group {
			d.stored <- err
		}
	}
}

func (in *intake) writeGroup(ctx context.Context, partition int, group []*delivery, id string) error {
	if err := in.admit(ctx, group); err != nil {
		return err
	}
	size := 0
	for _, d := range group {
		size += d.size + len(d.reply) + 10
	}
	data := binary.AppendUvarint(make([]byte, 0, size), in.catalog.latest.Load().number)
	empty := len(data)
	for _, d := range group {
		if len(d.items) > 0 {
			data = d.append(data)
		}
	}
	if len(data) == empty {
		return nil
	}
	_, err := in.store.js.Publish(ctx, rowsPrefix+strconv.Itoa(partition), data, jetstream.WithMsgID(id))
	return err
}

// admit registers new devices, and takes out the items of those over the limit.
func (in *intake) admit(ctx context.Context, group []*delivery) error {
	var unknown []string
	seen, previous := map[string]bool{}, ""
	for _, d := range group {
		for _, it := range d.items {
			if it.device != previous && !seen[it.device] && !in.registry.has(it.device) {
				unknown, seen[it.device] = append(unknown, it.device), true
			}
			previous = it.device
		}
	}
	if len(unknown) == 0 {
		return nil
	}
	if err := in.registry.enrol(ctx, unknown); err != nil {
		return err
	}
	for _, d := range group {
		d.items = slices.DeleteFunc(d.items, func(it item) bool {
			over := seen[it.device] && !in.registry.has(it.device)
			if over {
				d.refused.refuse(it, in.noRoom())
				in.metrics.lines.WithLabelValues(string(live.Refused)).Inc()
			}
			return over
		})
	}
	return nil
}

func (s *Service) noRoom() live.Answer {
	return live.Notice(live.Refused, "the limit of %d devices is reached", s.cfg.Limits.Devices)
}
