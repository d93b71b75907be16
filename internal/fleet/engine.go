package fleet

import (
	"errors"
	"fmt"
	"log/slog"
	"math"
	"path/filepath"
	"strings"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
)

// enginePayload is the size of an embedded server's largest message.
const enginePayload = 8 << 20

// startEngine runs a NATS server in this process, with no NATS port. It syncs
// every write before it acknowledges it.
func startEngine(opts *server.Options, log *slog.Logger) (*server.Server, error) {
	opts.ServerName, opts.DontListen, opts.NoSigs = "noether", true, true
	opts.JetStream, opts.SyncAlways = true, true
	engine, err := server.NewServer(opts)
	if err != nil {
		return nil, err
	}
	logger := &engineLog{log, make(chan error, 1)}
	engine.SetLogger(logger, false, false)
	engine.Start() // returns once the stored streams are open
	select {
	case err = <-logger.fatal:
	default:
		if engine.ReadyForConnections(time.Minute) {
			return engine, nil
		}
		err = errors.New("the embedded NATS server did not start")
	}
	stopEngine(engine)
	return nil, err
}

func stopEngine(engine *server.Server) {
	engine.Shutdown()
	engine.WaitForShutdown()
}

// checkEngine fails the service if an embedded server has given up on its disk.
// After one failed write it takes no more, even once there is room again.
func (s *Service) checkEngine(engine *server.Server) {
	trouble := engine.Healthz(&server.HealthzOptions{}).Error
	if engine.JetStreamEnabled() && !strings.Contains(trouble, "write error") {
		return
	}
	select {
	case s.failed <- fmt.Errorf("cannot write to %s; acknowledged rows are kept, so make room or mend the disk, and start again", s.cfg.Dir):
	default:
	}
}

// connect reaches the user's NATS servers, or else starts the embedded one.
func (s *Service) connect() (*nats.Conn, error) {
	options := []nats.Option{
		nats.Name("noether"), nats.MaxReconnects(-1), nats.ReconnectWait(250 * time.Millisecond), nats.PingInterval(2 * time.Second),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) {
			if err != nil {
				s.log.Warn("lost the connection to NATS", "error", err)
			}
		}),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { s.log.Warn("NATS reports an error", "error", err) }),
	}
	if s.cfg.NATS == "" {
		// The streams have their own limits, and the service watches the disk.
		engine, err := startEngine(&server.Options{
			StoreDir: filepath.Join(s.cfg.Dir, "engine"), JetStreamMaxStore: math.MaxInt64 / 2, MaxPayload: enginePayload,
		}, s.log)
		if err != nil {
			return nil, err
		}
		s.engine = engine
		s.onClose(func() { stopEngine(engine) })
		options = append(options, nats.InProcessServer(engine), nats.PingInterval(time.Minute))
	} else if s.cfg.NATSCreds != "" {
		options = append(options, nats.UserCredentials(s.cfg.NATSCreds))
	}
	conn, err := nats.Connect(s.cfg.NATS, options...)
	if err != nil {
		return nil, fmt.Errorf("cannot connect to NATS: %w", err)
	}
	s.onClose(conn.Close)
	return conn, nil
}

// engineLog passes an embedded server's troubles on to the service's log.
type engineLog struct {
	log   *slog.Logger
	fatal chan error
}

func (*engineLog) Noticef(string, ...any) {}
func (*engineLog) Debugf(string, ...any)  {}
func (*engineLog) Tracef(string, ...any)  {}

func (l *engineLog) Warnf(format string, args ...any) {
	l.log.Warn("embedded NATS", "says", fmt.Sprintf(format, args...))
}

func (l *engineLog) Errorf(format string, args ...any) {
	l.log.Error("embedded NATS", "says", fmt.Sprintf(format, args...))
}

func (l *engineLog) Fatalf(format string, args ...any) {
	select {
	case l.fatal <- fmt.Errorf(format, args...):
	default:
		l.Errorf(format, args...)
	}
}
