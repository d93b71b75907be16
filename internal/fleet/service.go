// Package fleet is the service: it takes the rows of many devices over HTTP and
// MQTT, and gives each acknowledged row exactly one result, in its device's order.
//
//	HTTP, MQTT → intake → rows, by partition → worker → results, by device → HTTP, MQTT
//	                                             └→ the devices' states
//
// All of it is kept in NATS JetStream, embedded or the user's own, and the same
// code runs on both. A roster shares the partitions among the running services,
// and a ledger makes sure that only one of them can write for a partition.
package fleet

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	// diskReserve is kept free, since JetStream shuts down on a full disk.
	diskReserve  = 256 << 20
	openPatience = 30 * time.Second
	watchEvery   = time.Second
)

// A Service is a running worker with its listeners.
type Service struct {
	cfg      Config
	log      *slog.Logger
	metrics  *metrics
	store    *store
	catalog  *catalog
	registry *registry
	intake   *intake

	address, mqttAddress string
	healthy, diskFull    atomic.Bool
	failed               chan error
	engine               *server.Server // nil with the user's NATS
	closers              []func()
}

// Start returns once the service listens. The context bounds only the start.
func Start(ctx context.Context, cfg Config) (*Service, error) {
	if err := cfg.Check(); err != nil {
		return nil, err
	}
	s := &Service{cfg: cfg, log: cfg.Log, metrics: newMetrics(), failed: make(chan error, 1)}
	if err := s.start(ctx); err != nil {
		s.Close()
		return nil, err
	}
	s.log.Info("ready", "http", s.address, "tls", cfg.TLS != nil, "token", cfg.Token != "", "partitions", s.store.partitions)
	return s, nil
}

// Address is the HOST:PORT of HTTP.
func (s *Service) Address() string { return s.address }

// Failed yields an error that only a new start can mend. The caller should Close.
func (s *Service) Failed() <-chan error { return s.failed }

// Close finishes the requests under way, saves the devices' states, hands the
// partitions to other workers and stops.
func (s *Service) Close() {
	for _, closer := range slices.Backward(s.closers) {
		closer()
	}
	s.closers = nil
}

func (s *Service) onClose(closer func()) { s.closers = append(s.closers, closer) }

// spawn runs tasks until Close comes to them, which waits for their end.
func (s *Service) spawn(count int, task func(ctx context.Context, i int)) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	for i := range count {
		running.Go(func() { task(ctx, i) })
	}
	s.onClose(func() {
		cancel()
		running.Wait()
	})
}

func (s *Service) start(ctx context.Context) error {
	if err := s.lockDir(); err != nil {
		return err
	}
	listener, err := net.Listen("tcp", s.cfg.Listen)
	if err != nil {
		return err
	}
	s.onClose(func() { listener.Close() })
	s.address = listener.Addr().String()

	conn, err := s.connect()
	if err != nil {
		return err
	}
	if err := s.open(ctx, conn); err != nil {
		return err
	}
	if s.registry, err = newRegistry(s.store); err != nil {
		return err
	}
	if s.intake, err = newIntake(s); err != nil {
		return err
	}
	s.spawn(s.store.partitions, s.intake.write)
	s.observe(ctx)
	s.spawn(1, func(ctx context.Context, _ int) {
		for pause(ctx, watchEvery) {
			s.observe(ctx)
		}
	})

	duties, listening, err := s.bridges()
	if err != nil {
		return err
	}
	for partition := range s.store.partitions {
		duties = append(duties, duty{name: "partition " + strconv.Itoa(partition), run: func(ctx context.Context) error { return s.work(ctx, partition) }})
	}
	roster, err := newRoster(s, duties)
	if err != nil {
		return err
	}
	s.spawn(1, func(ctx context.Context, _ int) { roster.run(ctx) })
	select {
	case <-listening:
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(openPatience):
		return errors.New("the MQTT listener did not become ready")
	}
	s.serveHTTP(listener)
	return nil
}

// lockDir keeps a second service out of the folder, whose files it would ruin.
func (s *Service) lockDir() error {
	if s.cfg.Dir == "" {
		return nil
	}
	if err := os.MkdirAll(s.cfg.Dir, 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(s.cfg.Dir, "lock"))
	if locked, err := lock.TryLock(); err != nil {
		return err
	} else if !locked {
		return fmt.Errorf("another service is using %s", s.cfg.Dir)
	}
	s.onClose(func() { lock.Close() })
	return nil
}

// open reaches the streams and models, waiting for a cluster that is still forming.
func (s *Service) open(ctx context.Context, conn *nats.Conn) (err error) {
	for deadline := time.Now().Add(openPatience); ; {
		if s.store, err = openStore(ctx, conn, &s.cfg); err == nil {
			s.catalog = newCatalog(s.store)
			err = s.catalog.open(ctx, s.cfg.Model, s.cfg.Tracking, s.cfg.Missing)
		}
		_, misfit := errors.AsType[layoutError](err)
		_, unfit := errors.AsType[unfitError](err)
		if err == nil || misfit || unfit || s.cfg.NATS == "" || time.Now().After(deadline) {
			return err
		}
		if s.log.Warn("waiting for JetStream", "error", err); !pause(ctx, time.Second) {
			return ctx.Err()
		}
	}
}

// observe looks at the disk, the streams and the catalog.
func (s *Service) observe(ctx context.Context) {
	if s.engine != nil {
		s.checkEngine(s.engine)
		free, err := s.cfg.freeSpace(s.cfg.Dir)
		if full := err == nil && free < diskReserve; s.diskFull.Swap(full) != full && full {
			s.log.Error("the disk is nearly full; refusing rows", "free", free, "reserve", diskReserve)
		}
	}
	_, failure := s.catalog.refresh(ctx)
	state := func(stream jetstream.Stream, set func(jetstream.StreamState)) {
		// Info would write to the handle that the workers share.
		if fresh, err := s.store.js.Stream(ctx, stream.CachedInfo().Config.Name); err != nil {
			failure = err
		} else {
			set(fresh.CachedInfo().State)
		}
	}
	state(s.store.rows, func(st jetstream.StreamState) { s.metrics.stored.WithLabelValues("backlog").Set(float64(st.Bytes)) })
	state(s.store.out, func(st jetstream.StreamState) { s.metrics.stored.WithLabelValues("results").Set(float64(st.Bytes)) })
	state(s.store.devices, func(st jetstream.StreamState) { s.metrics.devices.Set(float64(st.Msgs)) })
	if s.healthy.Swap(failure == nil) && failure != nil && ctx.Err() == nil {
		s.log.Warn("JetStream does not answer", "error", failure)
	}
}
