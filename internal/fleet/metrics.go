package fleet

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/noether/noether/internal/live"
)

// metrics have no label that a user can choose, so their number is fixed.
type metrics struct {
	registry            *prometheus.Registry
	lines               *prometheus.CounterVec
	alarms, restarts    prometheus.Counter
	offPace             prometheus.Counter
	requests            *prometheus.HistogramVec
	mqtt                *prometheus.CounterVec
	stored              *prometheus.GaugeVec
	devices             prometheus.Gauge
	workers, partitions prometheus.Gauge
	bridges             prometheus.Gauge
}

func newMetrics() *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	factory := promauto.With(registry)
	counter := func(name, help string) prometheus.CounterOpts {
		return prometheus.CounterOpts{Namespace: "noether", Name: name, Help: help}
	}
	gauge := func(name, help string) prometheus.GaugeOpts { return prometheus.GaugeOpts(counter(name, help)) }
	m := &metrics{
		registry: registry,
		lines:    factory.NewCounterVec(counter("rows_total", "Lines that this worker has answered, by status."), []string{"status"}),
		alarms:   factory.NewCounter(counter("alarms_total", "Results with an alarm.")),
		offPace:  factory.NewCounter(counter("off_pace_total", "Runs of a device's rows at another rate than its model learned from.")),
		restarts: factory.NewCounter(counter("restarts_total", "Times that a partition or an MQTT bridge was started again.")),
		requests: factory.NewHistogramVec(prometheus.HistogramOpts{
			Namespace: "noether", Name: "http_request_seconds", Help: "Time to answer HTTP requests.",
		}, []string{"route", "code"}),
		mqtt:       factory.NewCounterVec(counter("mqtt_messages_total", "MQTT messages, by direction."), []string{"direction"}),
		stored:     factory.NewGaugeVec(gauge("stored_bytes", "Size of the backlog of rows, and of the results."), []string{"stream"}),
		devices:    factory.NewGauge(gauge("devices", "Devices that the service knows.")),
		workers:    factory.NewGauge(gauge("workers", "Workers that this one hears, itself included.")),
		partitions: factory.NewGauge(gauge("partitions", "Partitions that this worker holds.")),
		bridges:    factory.NewGauge(gauge("mqtt_bridges", "MQTT brokers that this worker is subscribed to.")),
	}
	for _, status := range []live.Status{live.Taken, live.Malformed, live.Late, live.Repeated, live.Early, live.Accepted, live.Refused} {
		m.lines.WithLabelValues(string(status))
	}
	return m
}
