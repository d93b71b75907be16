package fleet

import (
	"context"
	"encoding/binary"
	"errors"

	"golang.org/x/sync/errgroup"

	"github.com/noether/noether/internal/live"
)

var errUntimed = errors.New(`the row has no "time", by which the service would know it again`)

// A device is a stream's state as a worker holds it.
type device struct {
	live.Device
	through  uint64 // sequence of the last rows message that it has seen
	restored uint64 // what through was in the stored state
	revision uint64 // of the catalog; it never goes back
	assigned string // the name of its model; empty for the default
	dirty    bool

	dormant []byte // a stored state that waits for its model

	model     *loadedModel // nil if it must be looked up
	modelName string
	entry     modelEntry
}

func (d *device) marshal() ([]byte, error) {
	data := appendText(binary.AppendUvarint(binary.AppendUvarint(nil, d.through), d.revision), d.assigned)
	if d.dormant != nil {
		return append(data, d.dormant...), nil
	}
	return d.AppendState(data)
}

func (d *device) unmarshal(data []byte) error {
	r := recordReader{rest: data}
	d.through, d.revision, d.assigned = r.number(), r.number(), string(r.text())
	d.restored, d.dormant = d.through, r.rest
	return r.err
}

// wake fetches the states of the parcels' devices that are not in memory.
func (w *worker) wake(ctx context.Context, parcels []parcel) error {
	var fetches errgroup.Group
	fetches.SetLimit(32)
	for _, p := range parcels {
		for _, it := range p.items {
			if w.devices[it.device] != nil {
				continue
			}
			d := &device{}
			w.devices[it.device] = d
			fetches.Go(func() error {
				msg, err := lastOn(ctx, w.store.state, statePrefix+token(it.device))
				if msg != nil && d.unmarshal(msg.Data) != nil {
					w.log.Error("starting a device afresh", "device", it.device, "error", errDamaged)
					*d = device{}
				}
				return err
			})
		}
	}
	return fetches.Wait()
}

// equip gives a device the model that it has under a revision of the catalog.
// If only the settings have changed, it keeps its state.
func (w *worker) equip(ctx context.Context, name string, d *device, number uint64) error {
	if d.model != nil && number <= d.revision {
		return nil
	}
	d.revision = max(d.revision, number)
	r, err := w.catalog.at(ctx, d.revision)
	if err != nil {
		return err
	}
	modelName, entry := r.resolve(d.assigned)
	if d.modelName = modelName; d.model != nil && entry.equal(d.entry) {
		return nil
	}
	if d.model, err = w.catalog.load(ctx, entry.Digest); err != nil {
		return err
	}
	state := d.dormant
	if state == nil {
		if state, err = d.AppendState(nil); err != nil {
			return err
		}
	}
	if err := d.Use(d.model.Model, entry.tracking()); err != nil {
		return err
	}
	if err := d.Restore(state); err != nil {
		w.log.Error("starting a device afresh", "device", name, "error", err)
	}
	d.entry, d.dormant = entry, nil
	return nil
}
