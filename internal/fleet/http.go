package fleet

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"crypto/tls"
	"encoding/json"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"golang.org/x/sync/semaphore"
)

const (
	healthPath    = "/healthz"
	bodyPatience  = time.Minute
	drainPatience = 10 * time.Second
	// bodiesInMemory bounds the bytes of all requests under way; more of them wait.
	bodiesInMemory = 256 << 20
)

func (s *Service) serveHTTP(listener net.Listener) {
	mux := http.NewServeMux()
	s.registerAPI(mux)
	mux.Handle("GET /metrics", promhttp.HandlerFor(s.metrics.registry, promhttp.HandlerOpts{}))
	server := &http.Server{
		Handler:           s.measured(s.guarded(mux)),
		ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, WriteTimeout: 5 * time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: slog.NewLogLogger(s.log.Handler(), slog.LevelWarn),
	}
	if s.cfg.TLS != nil {
		listener = tls.NewListener(listener, s.cfg.TLS)
	} else if host, _, _ := net.SplitHostPort(s.address); !isLoopback(host) {
		s.log.Warn("without TLS the token and the rows cross the network in the clear")
	}
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			s.log.Error("HTTP has stopped", "error", err)
		}
	}()
	s.onClose(func() {
		ctx, cancel := context.WithTimeout(context.Background(), drainPatience)
		defer cancel()
		if server.Shutdown(ctx) != nil {
			server.Close()
		}
	})
}

// sameSecret compares in a time that tells nothing of either.
func sameSecret(a, b string) bool {
	x, y := sha256.Sum256([]byte(a)), sha256.Sum256([]byte(b))
	return subtle.ConstantTimeCompare(x[:], y[:]) == 1
}

// guarded asks for the token. Without one, it keeps out the web pages that a
// browser on this machine has open.
func (s *Service) guarded(next http.Handler) http.Handler {
	origins := http.NewCrossOriginProtection()
	largest := max(s.cfg.Limits.Body, mostModelBytes)
	memory := semaphore.NewWeighted(max(bodiesInMemory, largest))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		switch {
		case r.URL.Path == healthPath:
		case s.cfg.Token != "" && !(strings.EqualFold(scheme, "Bearer") && sameSecret(given, s.cfg.Token)):
			w.Header().Set("WWW-Authenticate", "Bearer")
			writeProblem(w, http.StatusUnauthorized, "send the service's token as Authorization: Bearer TOKEN")
			return
		case s.cfg.Token == "" && (!isLoopback((&url.URL{Host: r.Host}).Hostname()) || origins.Check(r) != nil):
			writeProblem(w, http.StatusForbidden, "without a token, the service answers only requests to localhost that come from no other site")
			return
		case r.ContentLength != 0:
			size := min(r.ContentLength, largest)
			if size < 0 && r.Method == http.MethodPut { // a model of unknown length
				size = largest
			} else if size < 0 {
				size = s.cfg.Limits.Body
			}
			if memory.Acquire(r.Context(), size) != nil {
				return
			}
			defer memory.Release(size)
		}
		next.ServeHTTP(w, r)
	})
}

func writeProblem(w http.ResponseWriter, status int, detail string) {
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(huma.ErrorModel{Title: http.StatusText(status), Status: status, Detail: detail}) // the client has gone
}

type statusRecorder struct {
	http.ResponseWriter
	status int
}

func (r *statusRecorder) WriteHeader(status int) {
	r.status = status
	r.ResponseWriter.WriteHeader(status)
}

func (r *statusRecorder) Unwrap() http.ResponseWriter { return r.ResponseWriter }

func (s *Service) measured(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		start, recorder := time.Now(), &statusRecorder{w, http.StatusOK}
		next.ServeHTTP(recorder, r)
		took, level := time.Since(start), slog.LevelDebug
		s.metrics.requests.WithLabelValues(cmp.Or(r.Pattern, "none"), strconv.Itoa(recorder.status)).Observe(took.Seconds())
		if recorder.status >= http.StatusInternalServerError {
			level = slog.LevelWarn
		}
		s.log.Log(r.Context(), level, "request", "method", r.Method, "path", r.URL.Path, "status", recorder.status, "seconds", took.Seconds())
	})
}
