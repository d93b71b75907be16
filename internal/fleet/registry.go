package fleet

import (
	"context"
	"slices"
	"sync"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"
)

// A registry counts devices against their limit before any row is acknowledged.
// Its stream has one message for each device, and refuses more than the limit.
type registry struct {
	store *store
	mu    sync.RWMutex
	known map[string]bool
}

func newRegistry(st *store) (*registry, error) {
	r := &registry{store: st, known: map[string]bool{}}
	_, err := st.conn.Subscribe(forgetSubject, func(msg *nats.Msg) { r.set(string(msg.Data), false) })
	return r, err
}

func (r *registry) has(device string) bool {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.known[device]
}

func (r *registry) set(device string, known bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if known {
		r.known[device] = true
	} else {
		delete(r.known, device)
	}
}

// enrol registers as many of the devices as there is room for, the first ones first.
func (r *registry) enrol(ctx context.Context, devices []string) error {
	var lookups errgroup.Group
	lookups.SetLimit(32)
	for _, device := range devices {
		lookups.Go(func() error {
			msg, err := lastOn(ctx, r.store.devices, devicesPrefix+token(device))
			if msg != nil {
				r.set(device, true)
			}
			return err
		})
	}
	if err := lookups.Wait(); err != nil {
		return err
	}
	devices = slices.DeleteFunc(devices, r.has)
	for size := mostBatched; len(devices) > 0 && size > 0; {
		batch := devices[:min(size, len(devices))]
		var messages []*nats.Msg
		for _, device := range batch {
			messages = append(messages, newMessage(devicesPrefix+token(device), nil))
		}
		if _, err := r.store.publishAll(ctx, messages); isAtLimit(err) {
			size = len(batch) / 2
			continue
		} else if err != nil {
			return err
		}
		for _, device := range batch {
			r.set(device, true)
		}
		devices = devices[len(batch):]
	}
	return nil
}

// forget frees a device's place, and tells the other workers.
func (r *registry) forget(ctx context.Context, device string) error {
	if err := r.store.devices.Purge(ctx, jetstream.WithPurgeSubject(devicesPrefix+token(device))); err != nil {
		return err
	}
	r.set(device, false)
	return r.store.conn.Publish(forgetSubject, []byte(device))
}
