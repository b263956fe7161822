package server

import (
	"cmp"
	"context"
	"strconv"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/pgsearch/pgsearch/catalog"
	"github.com/pgsearch/pgsearch/internal/db"
	"github.com/pgsearch/pgsearch/internal/front/ingest"
	"github.com/pgsearch/pgsearch/internal/upkeep/indexer"
)

type metrics struct {
	registry                                         *prometheus.Registry
	statements                                       *prometheus.CounterVec
	duration                                         prometheus.Histogram
	bytesRead, bytesSkipped, filesRead, filesSkipped prometheus.Counter
	scans                                            trafficCounters
	requests, rows, flawedRows                       *prometheus.CounterVec
}

func newMetrics(definitions *catalog.Catalog, indexes *indexer.Indexer, objects trafficCounters) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		indexCollector{definitions, indexes}, objects.requests, objects.bytes)
	scans := newTrafficCounters("scan", "that queries made of storage", "kind")
	registry.MustRegister(scans.requests, scans.bytes)
	with := promauto.With(registry)
	counter := func(name, help string) prometheus.Counter {
		return with.NewCounter(prometheus.CounterOpts{Name: name, Help: help})
	}
	ingested := func(name, help string, labels ...string) *prometheus.CounterVec {
		return with.NewCounterVec(prometheus.CounterOpts{Name: "pgsearch_ingest_" + name + "_total", Help: help}, append([]string{"protocol"}, labels...))
	}
	return &metrics{
		registry: registry, scans: scans,
		requests:   ingested("requests", "Requests that brought logs, and batches of syslog, by HTTP status.", "status"),
		rows:       ingested("rows", "Rows that were taken from senders."),
		flawedRows: ingested("malformed_rows", "Those rows with a malformed part, which was kept as text."),
		statements: with.NewCounterVec(prometheus.CounterOpts{
			Name: "pgsearch_statements_total", Help: "Statements that ended, by SQLSTATE."}, []string{"sqlstate"}),
		duration: with.NewHistogram(prometheus.HistogramOpts{
			Name: "pgsearch_query_duration_seconds", Help: "Time of the statements that read a table.",
			Buckets: prometheus.ExponentialBuckets(0.001, 4, 10)}),
		bytesRead:    counter("pgsearch_read_bytes_total", "Bytes that queries read from data files."),
		bytesSkipped: counter("pgsearch_skipped_bytes_total", "Bytes of the queried tables that were not read."),
		filesRead:    counter("pgsearch_read_files_total", "Data files that queries opened."),
		filesSkipped: counter("pgsearch_skipped_files_total", "Data files of the queried tables that were not opened."),
	}
}

func (m *metrics) countConnections(count func() int) {
	promauto.With(m.registry).NewGaugeFunc(prometheus.GaugeOpts{Name: "pgsearch_connections", Help: "Clients that are logged in."},
		func() float64 { return float64(count()) })
}

func (m *metrics) watch(database *db.DB) {
	promauto.With(m.registry).NewCounterFunc(prometheus.CounterOpts{
		Name: "pgsearch_ingest_lost_rows_total", Help: "Rows that could not be committed, and whose senders cannot be told.",
	}, func() float64 { return float64(database.LostRows()) })
	m.registry.MustRegister(upkeepCollector{database.Keeper})
}

func (m *metrics) observeReceipt(r ingest.Receipt) {
	m.requests.WithLabelValues(r.Protocol, strconv.Itoa(r.Status)).Inc()
	m.rows.WithLabelValues(r.Protocol).Add(float64(r.Rows))
	m.flawedRows.WithLabelValues(r.Protocol).Add(float64(r.Flawed))
}

func (m *metrics) observe(report db.Report) {
	m.statements.WithLabelValues(cmp.Or(report.Code, pgerrcode.SuccessfulCompletion)).Inc()
	if len(report.Scans) > 0 {
		m.duration.Observe(report.Elapsed.Seconds())
	}
	for _, scan := range report.Scans {
		m.bytesRead.Add(float64(scan.BytesRead))
		m.bytesSkipped.Add(float64(max(scan.BytesTotal-scan.BytesRead, 0)))
		m.scans.add(scan.IndexTraffic, indexKind)
		m.scans.add(scan.DataTraffic, dataKind)
		m.filesRead.Add(float64(scan.FilesRead))
		m.filesSkipped.Add(float64(max(scan.FilesTotal-scan.FilesRead, 0)))
	}
}

// indexCollector compares each index with its table at every scrape.
type indexCollector struct {
	definitions *catalog.Catalog
	indexes     *indexer.Indexer
}

// statusTimeout keeps a slow store from outlasting Prometheus' default scrape timeout.
const statusTimeout = 8 * time.Second

var indexGauges = map[*prometheus.Desc]func(indexer.Status) float64{
	indexGauge("lag_seconds", "How long the index has lacked a file."):  func(s indexer.Status) float64 { return s.Lag.Seconds() },
	indexGauge("lag_files", "Live files that the index lacks."):         func(s indexer.Status) float64 { return float64(s.FilesTotal - s.FilesIndexed) },
	indexGauge("coverage_ratio", "Indexed share of the table's bytes."): indexer.Status.Coverage,
	indexGauge("size_bytes", "Size of the index's segments."):           func(s indexer.Status) float64 { return float64(s.IndexBytes) },
}

func indexGauge(name, help string) *prometheus.Desc {
	return prometheus.NewDesc("pgsearch_index_"+name, help, []string{"schema", "table", "index"}, nil)
}

func (indexCollector) Describe(into chan<- *prometheus.Desc) {
	for gauge := range indexGauges {
		into <- gauge
	}
}

func (c indexCollector) Collect(into chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), statusTimeout)
	defer cancel()
	for _, index := range c.definitions.Indexes.All() {
		status := c.indexes.Status(ctx, index)
		for gauge, value := range indexGauges {
			into <- prometheus.MustNewConstMetric(gauge, prometheus.GaugeValue, value(status), index.Schema, index.Table, index.Name)
		}
	}
}
