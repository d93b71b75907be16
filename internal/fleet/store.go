package fleet

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"hash/fnv"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// storeVersion numbers all that the service keeps in JetStream: the streams and
// subjects here, and the records in record.go and catalog.go.
const storeVersion = 1

// Subjects. Those that end in a dot take a partition's number or a name's token.
const (
	rowsPrefix = "noether.rows."

	resultsPrefix  = "noether.out.results."
	noticesPrefix  = "noether.out.notices."
	answeredPrefix = "noether.out.mark." // how far a partition's rows are answered

	statePrefix  = "noether.state.device."
	savedPrefix  = "noether.state.mark."   // how far they are in the devices' states
	cursorPrefix = "noether.state.cursor." // how far a bridge has published

	devicesPrefix  = "noether.devices."
	catalogSubject = "noether.catalog"

	// These are not stored.
	rosterSubject = "noether.workers"
	forgetSubject = "noether.forget"
	settlePrefix  = "noether.settle."
)

// token spells any name as one level of a subject, without wildcards.
func token(name string) string { return base64.RawURLEncoding.EncodeToString([]byte(name)) }

const (
	callTimeout = 5 * time.Second // for one call to JetStream
	retryPause  = 250 * time.Millisecond
)

// A store is the service's streams.
type store struct {
	conn                               *nats.Conn
	js                                 jetstream.JetStream
	rows, out, state, devices, catalog jetstream.Stream
	models                             jetstream.ObjectStore
	partitions                         int
	// batches bounds the atomic batches under way: a stream takes 50 from all workers.
	batches chan struct{}
}

func (st *store) partitionOf(device string) int { return int(hashOf(device) % uint64(st.partitions)) }

// hashOf must never change, since it places stored devices in partitions.
func hashOf(text string) uint64 {
	h := fnv.New64a()
	h.Write([]byte(text))
	x := h.Sum64()
	x = (x ^ x>>32) * 0x9e3779b97f4a7c15 // FNV alone mixes its last byte poorly
	return x ^ x>>32
}

// A layoutError is a store that does not fit the settings. Trying again cannot help.
type layoutError struct{ error }

func openStore(ctx context.Context, conn *nats.Conn, cfg *Config) (*store, error) {
	js, err := jetstream.New(conn, jetstream.WithDefaultTimeout(callTimeout))
	if err != nil {
		return nil, err
	}
	// On one server every commit costs several syncs, so few large ones are best.
	partitions, replicas := 2, 1
	if conn.ConnectedClusterName() != "" {
		partitions, replicas = 32, 3
	}
	st := &store{conn: conn, js: js, partitions: cmp.Or(cfg.Partitions, partitions), batches: make(chan struct{}, 8)}
	replicas = cmp.Or(cfg.Replicas, replicas)
	if stream, err := js.Stream(ctx, "NOETHER_ROWS"); err == nil {
		stored := stream.CachedInfo().Config
		if st.partitions, err = storedPartitions(stored.Metadata, cfg.Partitions); err != nil {
			return nil, layoutError{err}
		}
		replicas = cmp.Or(cfg.Replicas, stored.Replicas)
	} else if !errors.Is(err, jetstream.ErrStreamNotFound) {
		return nil, err
	}

	limits := cfg.Limits
	layout := map[string]string{"noether_version": strconv.Itoa(storeVersion), "noether_partitions": strconv.Itoa(st.partitions)}
	for _, wanted := range []struct {
		into *jetstream.Stream
		jetstream.StreamConfig
	}{
		{&st.rows, jetstream.StreamConfig{Name: "NOETHER_ROWS", Subjects: []string{rowsPrefix + "*"}, MaxBytes: limits.Backlog, Metadata: layout}},
		{&st.out, jetstream.StreamConfig{Name: "NOETHER_RESULTS", Subjects: []string{"noether.out.>"}, MaxBytes: limits.Results, MaxAge: limits.Retention, AllowRollup: true, AllowMsgTTL: true}},
		{&st.state, jetstream.StreamConfig{Name: "NOETHER_STATE", Subjects: []string{"noether.state.>"}, MaxMsgsPerSubject: 1}},
		{&st.devices, jetstream.StreamConfig{Name: "NOETHER_DEVICES", Subjects: []string{devicesPrefix + "*"}, MaxMsgsPerSubject: 1, MaxMsgs: int64(limits.Devices)}},
		{&st.catalog, jetstream.StreamConfig{Name: "NOETHER_CATALOG", Subjects: []string{catalogSubject}}},
	} {
		wanted.Replicas, wanted.Discard, wanted.AllowAtomicPublish = replicas, jetstream.DiscardNew, true
		if *wanted.into, err = st.ensure(ctx, wanted.StreamConfig); err != nil {
			return nil, fmt.Errorf("stream %s: %w", wanted.Name, err)
		}
	}
	st.models, err = js.CreateOrUpdateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: "NOETHER_MODELS", Replicas: replicas})
	return st, err
}

func storedPartitions(layout map[string]string, wanted int) (int, error) {
	if version := layout["noether_version"]; version != strconv.Itoa(storeVersion) {
		return 0, fmt.Errorf("the stored state has version %q, and this release reads version %d; use a newer release", version, storeVersion)
	}
	partitions, err := strconv.Atoi(layout["noether_partitions"])
	if err != nil || partitions < 1 || partitions > mostPartitions {
		return 0, errors.New("the stored state is damaged: it does not say how many partitions it has")
	}
	if wanted != 0 && wanted != partitions {
		return 0, fmt.Errorf("the stored state has %d partitions, which cannot be changed to %d", partitions, wanted)
	}
	return partitions, nil
}

// ensure creates a stream, or brings its limits up to date.
func (st *store) ensure(ctx context.Context, cfg jetstream.StreamConfig) (jetstream.Stream, error) {
	stream, err := st.js.Stream(ctx, cfg.Name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		stream, err = st.js.CreateStream(ctx, cfg)
	}
	if err != nil {
		return nil, err
	}
	stored, state := stream.CachedInfo().Config, stream.CachedInfo().State
	switch { // JetStream would meet a lower limit by dropping the oldest messages
	case !stored.AllowAtomicPublish:
		return nil, layoutError{errors.New("the NATS server lacks atomic batches; it must be version 2.12 or later")}
	case cfg.MaxBytes > 0 && state.Bytes > uint64(cfg.MaxBytes):
		return nil, layoutError{fmt.Errorf("it holds %d bytes, so a limit of %d would drop some", state.Bytes, cfg.MaxBytes)}
	case cfg.MaxMsgs > 0 && state.Msgs > uint64(cfg.MaxMsgs):
		return nil, layoutError{fmt.Errorf("it holds %d devices, more than the limit of %d", state.Msgs, cfg.MaxMsgs)}
	case max(stored.MaxBytes, 0) == cfg.MaxBytes && max(stored.MaxMsgs, 0) == cfg.MaxMsgs && stored.MaxAge == cfg.MaxAge && stored.Replicas == cfg.Replicas:
		return stream, nil
	}
	cfg.Placement, cfg.Compression = stored.Placement, stored.Compression
	return st.js.UpdateStream(ctx, cfg)
}

// lastOn returns the latest message on a subject, or nil.
func lastOn(ctx context.Context, stream jetstream.Stream, subject string) (*jetstream.RawStreamMsg, error) {
	msg, err := stream.GetLastMsgForSubject(ctx, subject)
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return nil, nil
	}
	return msg, err
}

// follow yields a subject's messages in order from a sequence on, until ctx
// ends or the consumer is lost for good, which closes the channel.
func follow(ctx context.Context, stream jetstream.Stream, subject string, from uint64) (<-chan jetstream.Msg, error) {
	const heartbeat, readAhead = time.Second, 16 << 20
	consumer, err := stream.OrderedConsumer(ctx, jetstream.OrderedConsumerConfig{
		FilterSubjects: []string{subject}, DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: from,
		InactiveThreshold: 30 * time.Second, MaxResetAttempts: 1,
	})
	if err != nil {
		return nil, err
	}
	iterator, err := consumer.Messages(jetstream.PullMaxBytes(readAhead), jetstream.PullHeartbeat(heartbeat), jetstream.PullExpiry(10*heartbeat))
	if err != nil {
		return nil, err
	}
	messages := make(chan jetstream.Msg, 16)
	go func() {
		defer close(messages)
		defer iterator.Stop()
		for {
			msg, err := iterator.Next(jetstream.NextContext(ctx))
			if err != nil {
				return
			}
			select {
			case messages <- msg:
			case <-ctx.Done():
				return
			}
		}
	}()
	return messages, nil
}

var errConsumerLost = errors.New("lost the stream's consumer")

// isFull tells whether JetStream refused a write for lack of room.
func isFull(err error) bool {
	const accountFull, serverFull, streamFull = 10002, 10023, 10077
	refusal, ok := errors.AsType[*jetstream.APIError](err)
	return ok && (refusal.ErrorCode == accountFull || refusal.ErrorCode == serverFull || refusal.ErrorCode == streamFull)
}

// isAtLimit tells whether a stream refused a write for its number of messages.
func isAtLimit(err error) bool {
	return isFull(err) && strings.Contains(err.Error(), server.ErrMaxMsgs.Error())
}

// isOvertaken tells whether a write failed because another came first.
func isOvertaken(err error) bool {
	refusal, ok := errors.AsType[*jetstream.APIError](err)
	return ok && (refusal.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequence || refusal.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequenceConstant)
}

// pause waits, and reports false if ctx ends first.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
