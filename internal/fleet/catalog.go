package fleet

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/noether/noether"
	"github.com/noether/noether/internal/live"
)

const (
	defaultModel = "default"
	mostModels   = 1000
)

// A modelEntry is a model's file, by its digest, and how to track with it.
type modelEntry struct {
	Digest      string    `json:"digest"`
	HalfLife    int       `json:"half_life,omitempty"`
	Sensitivity float64   `json:"sensitivity,omitempty"`
	Missing     []float64 `json:"missing,omitempty"`
}

func (e modelEntry) equal(other modelEntry) bool {
	return e.Digest == other.Digest && e.tracking() == other.tracking() && slices.Equal(e.Missing, other.Missing)
}

func (e modelEntry) tracking() noether.TrackerConfig {
	return noether.TrackerConfig{HalfLife: e.HalfLife, Sensitivity: e.Sensitivity}
}

// A revision gives the models their names. Rows
// carry the number of the one under which they came, so that a replay uses the
// models that the first run did.
type revision struct {
	number  uint64
	Models  map[string]modelEntry `json:"models"`
	Started modelEntry            `json:"started"` // what the last start was given
}

// resolve returns the model of a name, or else the default one.
func (r *revision) resolve(name string) (string, modelEntry) {
	if entry, ok := r.Models[name]; ok {
		return name, entry
	}
	return defaultModel, r.Models[defaultModel]
}

func (r *revision) digests() map[string]bool {
	used := map[string]bool{}
	for _, entry := range r.Models {
		used[entry.Digest] = true
	}
	return used
}

type loadedModel struct {
	*noether.Model
	schema *live.Schema
}

// A catalog holds the named models.
type catalog struct {
	store  *store
	latest atomic.Pointer[revision]

	mu        sync.Mutex
	revisions map[uint64]*revision
	models    map[string]*loadedModel // by digest
}

func newCatalog(st *store) *catalog {
	c := &catalog{store: st, revisions: map[uint64]*revision{}, models: map[string]*loadedModel{}}
	c.latest.Store(&revision{Models: map[string]modelEntry{}})
	return c
}

func readRevision(msg *jetstream.RawStreamMsg) (*revision, error) {
	r := &revision{number: msg.Sequence}
	if json.Unmarshal(msg.Data, r) != nil || r.Models[defaultModel].Digest == "" {
		return nil, errDamaged
	}
	return r, nil
}

// refresh reads the latest revision, which another worker may have written.
func (c *catalog) refresh(ctx context.Context) (*revision, error) {
	msg, err := lastOn(ctx, c.store.catalog, catalogSubject)
	if err != nil || msg == nil || msg.Sequence <= c.latest.Load().number {
		return c.latest.Load(), err
	}
	r, err := readRevision(msg)
	if err != nil {
		return nil, err
	}
	return c.advance(r), nil
}

func (c *catalog) advance(r *revision) *revision {
	c.mu.Lock()
	defer c.mu.Unlock()
	if r.number > c.latest.Load().number {
		c.latest.Store(r)
		clear(c.revisions)
		used := r.digests()
		maps.DeleteFunc(c.models, func(digest string, _ *loadedModel) bool { return !used[digest] })
	}
	return c.latest.Load()
}

// at returns the revision of a number.
func (c *catalog) at(ctx context.Context, number uint64) (*revision, error) {
	if latest := c.latest.Load(); latest.number == number {
		return latest, nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.revisions[number] == nil {
		msg, err := c.store.catalog.GetMsg(ctx, number)
		if err == nil {
			c.revisions[number], err = readRevision(msg)
		}
		if err != nil {
			return nil, fmt.Errorf("revision %d of the models: %w", number, err)
		}
	}
	return c.revisions[number], nil
}

func (c *catalog) load(ctx context.Context, digest string) (*loadedModel, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.models[digest] == nil {
		ctx, cancel := context.WithTimeout(ctx, 2*callTimeout)
		defer cancel()
		file, err := c.store.models.GetBytes(ctx, digest)
		if err != nil {
			return nil, fmt.Errorf("model %.12s: %w", digest, err)
		}
		model, err := noether.Read(bytes.NewReader(file), int64(len(file)))
		if err != nil {
			return nil, fmt.Errorf("model %.12s: %w", digest, err)
		}
		c.models[digest] = &loadedModel{model, live.NewSchema(model)}
	}
	return c.models[digest], nil
}

// An unfitError is a change to the catalog that cannot be made.
type unfitError struct{ error }

// upload stores a model's file, once it is clear that it can be served.
func (c *catalog) upload(ctx context.Context, model *noether.Model, cfg noether.TrackerConfig, missing []float64) (modelEntry, error) {
	missing = slices.DeleteFunc(slices.Clone(missing), func(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) }) // gaps anyway, and not JSON
	var device live.Device
	if err := device.Use(model, cfg); err != nil {
		return modelEntry{}, unfitError{err}
	}
	state, err := device.AppendState(nil)
	if err != nil {
		return modelEntry{}, err
	}
	const headers = 8 << 10
	if need := max(len(state), live.NewSchema(model).LongestResult()+2*live.MaxLine) + headers; int64(need) > c.store.conn.MaxPayload() {
		return modelEntry{}, unfitError{fmt.Errorf("the model has too many sensors: it needs messages of %d bytes, and NATS takes %d", need, c.store.conn.MaxPayload())}
	}
	var file bytes.Buffer
	if err := model.Write(&file); err != nil {
		return modelEntry{}, err
	}
	sum := sha256.Sum256(file.Bytes())
	entry := modelEntry{hex.EncodeToString(sum[:]), cfg.HalfLife, cfg.Sensitivity, missing}
	// A file that is out of use is written again, so that a sweep sees it as new.
	latest, err := c.refresh(ctx)
	if err == nil && !latest.digests()[entry.Digest] {
		_, err = c.store.models.PutBytes(ctx, entry.Digest, file.Bytes())
	}
	return entry, err
}

// change writes a new revision, unless edit leaves the latest as it is.
func (c *catalog) change(ctx context.Context, edit func(*revision)) error {
	for {
		old, err := c.refresh(ctx)
		if err != nil {
			return err
		}
		next := &revision{Models: maps.Clone(old.Models), Started: old.Started}
		if edit(next); next.Started.equal(old.Started) && maps.EqualFunc(next.Models, old.Models, modelEntry.equal) {
			return nil
		}
		if len(next.Models) > mostModels {
			return unfitError{fmt.Errorf("the limit of %d models is reached", mostModels)}
		}
		data, err := json.Marshal(next)
		if err != nil {
			return err
		}
		ack, err := c.store.js.Publish(ctx, catalogSubject, data, jetstream.WithExpectLastSequence(old.number))
		if err == nil {
			next.number = ack.Sequence
			c.advance(next)
		}
		if !isOvertaken(err) {
			return err
		}
	}
}

// open makes sure that there is a default model, as [Config.Model] describes.
func (c *catalog) open(ctx context.Context, model *noether.Model, cfg noether.TrackerConfig, missing []float64) error {
	if model == nil {
		latest, err := c.refresh(ctx)
		if err == nil && latest.number == 0 {
			return unfitError{errors.New("the service has no model yet, so its first start needs one")}
		}
		return err
	}
	entry, err := c.upload(ctx, model, cfg, missing)
	if err != nil {
		return err
	}
	return c.change(ctx, func(r *revision) {
		if !r.Started.equal(entry) {
			r.Started, r.Models[defaultModel] = entry, entry
		}
	})
}
