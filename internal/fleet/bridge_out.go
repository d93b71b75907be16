package fleet

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"strconv"
	"strings"
	"time"

	mqtt "github.com/eclipse/paho.mqtt.golang"
	"github.com/nats-io/nats.go/jetstream"
)

// publishWindow is the number of answers that may await the broker's acknowledgement.
const publishWindow = 256

// loadCursor returns the sequence of the last page that the broker has. A broker
// that is new to the service gets the answers from now on.
func (b *bridge) loadCursor(ctx context.Context) (uint64, error) {
	stored, err := lastOn(ctx, b.store.state, cursorPrefix+token(b.key))
	if err != nil {
		return 0, err
	}
	if stored != nil {
		return strconv.ParseUint(string(stored.Data), 10, 64)
	}
	out, err := b.store.js.Stream(ctx, b.store.out.CachedInfo().Config.Name)
	if err != nil {
		return 0, err
	}
	return out.CachedInfo().State.LastSeq, b.saveCursor(ctx, out.CachedInfo().State.LastSeq)
}

func (b *bridge) saveCursor(ctx context.Context, sequence uint64) error {
	_, err := b.store.js.Publish(context.WithoutCancel(ctx), cursorPrefix+token(b.key), strconv.AppendUint(nil, sequence, 10))
	return err
}

// publishAnswers sends every result and notice after the cursor as a message of
// its own. After a crash, those of the last second go out again.
func (b *bridge) publishAnswers(ctx context.Context, client mqtt.Client, cursor uint64) error {
	pages, err := follow(ctx, b.store.out, "noether.out.>", cursor+1)
	if err != nil {
		return err
	}
	sender := pageSender{bridge: b, client: client, confirmed: cursor}
	save := func() error {
		if sender.confirmed == cursor {
			return nil
		}
		cursor = sender.confirmed
		return b.saveCursor(ctx, cursor)
	}
	defer func() { _ = save() }() // otherwise some answers go out twice
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for err == nil {
		select {
		case <-ctx.Done():
			err = context.Cause(ctx)
		case <-ticker.C:
			err = save()
		case page, open := <-pages:
			if !open {
				return cmp.Or(context.Cause(ctx), errConsumerLost)
			}
			if err = sender.send(ctx, page); err == nil && len(pages) == 0 {
				err = sender.confirm(ctx, 0)
			}
		}
	}
	return err
}

type pageSender struct {
	*bridge
	client    mqtt.Client
	flying    []flight
	confirmed uint64 // the broker has all pages up to this sequence
}

type flight struct {
	mqtt.Token
	completes uint64 // the sequence of the page that it ends, or zero
}

func (s *pageSender) send(ctx context.Context, page jetstream.Msg) error {
	meta, err := page.Metadata()
	if err != nil {
		return err
	}
	kind, name, _ := strings.Cut(strings.TrimPrefix(page.Subject(), "noether.out."), ".")
	device, err := base64.RawURLEncoding.DecodeString(name)
	if strings.HasPrefix(page.Subject(), answeredPrefix) || err != nil || len(page.Data()) == 0 {
		return nil // it holds no answers
	}
	topic := s.topic(string(device), kind)
	for line := range bytes.Lines(page.Data()) {
		if err := s.confirm(ctx, publishWindow); err != nil {
			return err
		}
		s.flying = append(s.flying, flight{Token: s.client.Publish(topic, 1, false, line[:len(line)-1])})
	}
	s.flying[len(s.flying)-1].completes = meta.Sequence.Stream
	return nil
}

// confirm waits until no more than most answers are unacknowledged.
func (s *pageSender) confirm(ctx context.Context, most int) error {
	for ; len(s.flying) > most; s.flying = s.flying[1:] {
		if err := wait(ctx, s.flying[0]); err != nil {
			return err
		}
		s.confirmed = max(s.confirmed, s.flying[0].completes)
		s.metrics.mqtt.WithLabelValues("out").Inc()
	}
	return nil
}
