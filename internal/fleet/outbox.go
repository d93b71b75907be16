package fleet

import (
	"strconv"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/noether/noether/internal/live"
)

const (
	commitBytes = 8 << 20
	// A page takes lines up to this size, or a single longer one.
	pageBytes = 256 << 10
	// lastHeader holds the time of a page's last line, in Unix nanoseconds.
	lastHeader = "Noether-Last"
)

// A page is a run of one device's results, or of its notices, as JSON Lines. It
// is stored as one message.
type page struct {
	pageKey
	lines  []byte
	last   int64
	erases bool // all before it
}

type pageKey struct{ prefix, device string }

// An outbox holds a worker's answers until they are committed.
type outbox struct {
	pages   []*page
	open    map[pageKey]*page
	size    int
	readers []*nats.Msg // that wait for these pages
	counts  map[live.Status]int
	alarms  int
	line    []byte
}

func newOutbox() *outbox { return &outbox{open: map[pageKey]*page{}, counts: map[live.Status]int{}} }

func (o *outbox) holds(device string) bool {
	_, results := o.open[pageKey{resultsPrefix, device}]
	_, notices := o.open[pageKey{noticesPrefix, device}]
	return results || notices
}

// isFull keeps a commit within what a batch, and the stream itself, can take.
func (o *outbox) isFull(streamBytes int64) bool {
	return len(o.pages) >= mostBatched || int64(o.size) >= min(commitBytes, streamBytes/8)
}

func (o *outbox) add(d *device, row *live.Row, answer live.Answer, r *receipt) {
	o.line = d.model.schema.AppendJSON(o.line[:0], row, answer, d.modelName)
	key, time := pageKey{resultsPrefix, row.Device}, row.Time
	if answer.Status != live.Taken {
		key.prefix, time = noticesPrefix, answer.Received
		r.note(answer.Status, o.line)
	} else if r.Taken++; answer.Result.Alarm {
		o.alarms++
	}
	p := o.open[key]
	if p == nil || len(p.lines)+len(o.line) > pageBytes {
		p = &page{pageKey: key}
		o.pages, o.open[key] = append(o.pages, p), p
	}
	p.lines, p.last, o.size = append(p.lines, o.line...), time, o.size+len(o.line)
	o.counts[answer.Status]++
}

// erase deletes a device's stored answers. The outbox must hold none of them.
func (o *outbox) erase(device string) {
	for _, key := range []pageKey{{resultsPrefix, device}, {noticesPrefix, device}} {
		o.pages, o.open[key] = append(o.pages, &page{pageKey: key, erases: true}), nil
	}
}

func (o *outbox) messages() []*nats.Msg {
	messages := make([]*nats.Msg, len(o.pages), len(o.pages)+1)
	for i, p := range o.pages {
		messages[i] = newMessage(p.prefix+token(p.device), p.lines)
		if p.erases {
			messages[i].Header.Set(jetstream.MsgRollup, jetstream.MsgRollupSubject)
		} else {
			messages[i].Header.Set(lastHeader, strconv.FormatInt(p.last, 10))
		}
	}
	return messages
}

// settle counts what has been committed, and lets its readers go on.
func (o *outbox) settle(m *metrics) {
	for status, n := range o.counts {
		m.lines.WithLabelValues(string(status)).Add(float64(n))
	}
	m.alarms.Add(float64(o.alarms))
	for _, reader := range o.readers {
		_ = reader.Respond(nil) // otherwise it stops waiting by itself
	}
}
