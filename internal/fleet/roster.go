package fleet

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
)

const (
	beatEvery = 500 * time.Millisecond
	// A worker that is silent for this long has lost its duties.
	leaseLength = 3 * time.Second
)

// A duty is work that one worker at a time should do. It runs until ctx ends,
// and is started again after an error.
type duty struct {
	name string
	// skill is what a worker needs for it. Every worker has the empty skill.
	skill string
	run   func(ctx context.Context) error
}

// A beat says that a worker is there.
type beat struct {
	Worker  string   `json:"worker"`
	Skills  []string `json:"skills"`
	Leaving bool     `json:"leaving,omitempty"`
	heard   time.Time
}

// A roster shares duties among the workers that hear each other's beats: each
// goes to the worker with the highest hash of both names. Two workers may briefly
// claim the same duty, which costs time and no more, since a ledger takes writes
// from only one.
type roster struct {
	*Service
	self    beat
	duties  []duty
	changed chan struct{}

	mu     sync.Mutex
	others map[string]beat
}

func newRoster(s *Service, duties []duty) (*roster, error) {
	r := &roster{Service: s, self: beat{Worker: rand.Text()}, duties: duties, changed: make(chan struct{}, 1), others: map[string]beat{}}
	for _, d := range duties {
		if !slices.Contains(r.self.Skills, d.skill) {
			r.self.Skills = append(r.self.Skills, d.skill)
		}
	}
	_, err := s.store.conn.Subscribe(rosterSubject, r.hear)
	return r, err
}

func (r *roster) hear(msg *nats.Msg) {
	b := beat{heard: time.Now()}
	if json.Unmarshal(msg.Data, &b) != nil || b.Worker == r.self.Worker {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	_, known := r.others[b.Worker]
	if r.others[b.Worker] = b; !known || b.Leaving {
		select {
		case r.changed <- struct{}{}:
		default:
		}
	}
}

func (r *roster) announce(leaving bool) {
	b := r.self
	b.Leaving = leaving
	if data, err := json.Marshal(b); err == nil {
		_ = r.store.conn.Publish(rosterSubject, data) // a lost beat is followed by the next
	}
}

// mine tells for each duty whether it is this worker's.
func (r *roster) mine() []bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	mine := slices.Repeat([]bool{true}, len(r.duties))
	for worker, b := range r.others {
		if b.Leaving || time.Since(b.heard) > leaseLength {
			delete(r.others, worker)
			continue
		}
		for i, d := range r.duties {
			if slices.Contains(b.Skills, d.skill) && hashOf(worker+d.name) > hashOf(r.self.Worker+d.name) {
				mine[i] = false
			}
		}
	}
	r.metrics.workers.Set(float64(1 + len(r.others)))
	return mine
}

// run does this worker's duties until ctx ends, and then hands them over.
func (r *roster) run(ctx context.Context) {
	if r.announce(false); r.cfg.NATS != "" {
		pause(ctx, beatEvery) // the others answer a newcomer at once
	}
	var running sync.WaitGroup
	stops := make([]context.CancelFunc, len(r.duties))
	ticker := time.NewTicker(beatEvery)
	defer ticker.Stop()
	for ctx.Err() == nil {
		for i, mine := range r.mine() {
			if mine && stops[i] == nil {
				var term context.Context
				term, stops[i] = context.WithCancel(ctx)
				running.Go(func() { r.perform(term, r.duties[i]) })
			} else if !mine && stops[i] != nil {
				stops[i]()
				stops[i] = nil
			}
		}
		select {
		case <-ticker.C:
		case <-r.changed:
		case <-ctx.Done():
		}
		r.announce(false)
	}
	running.Wait()
	r.announce(true)
	_ = r.store.conn.FlushTimeout(time.Second) // otherwise the lease runs out
}

func (r *roster) perform(ctx context.Context, d duty) {
	var warned time.Time
	for {
		err := d.run(ctx)
		if ctx.Err() != nil {
			return
		}
		r.metrics.restarts.Inc()
		if isOvertaken(err) { // usual while duties change hands
			r.log.Debug("starting again", "duty", d.name, "error", err)
		} else if time.Since(warned) > 10*time.Second {
			r.log.Warn("starting again", "duty", d.name, "error", err)
			warned = time.Now()
		}
		if !pause(ctx, retryPause) {
			return
		}
	}
}
