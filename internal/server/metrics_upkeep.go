package server

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/pgsearch/pgsearch/internal/upkeep/keeper"
)

// upkeepCollector has the counts of the view pgsearch.upkeep.
type upkeepCollector struct{ keeper *keeper.Keeper }

var upkeepCounters = map[*prometheus.Desc]func(keeper.TaskReport) int64{
	upkeepCounter("runs", "Times that a task changed its table."):        func(r keeper.TaskReport) int64 { return r.Runs },
	upkeepCounter("failures", "Times that a task failed."):               func(r keeper.TaskReport) int64 { return r.Failures },
	upkeepCounter("removed_files", "Files that it replaced or deleted."): func(r keeper.TaskReport) int64 { return int64(r.FilesRemoved) },
	upkeepCounter("written_bytes", "Bytes of the files that it wrote."):  func(r keeper.TaskReport) int64 { return r.BytesWritten },
	upkeepCounter("deleted_rows", "Expired rows that it deleted."):       func(r keeper.TaskReport) int64 { return r.RowsDeleted },
}

func upkeepCounter(name, help string) *prometheus.Desc {
	return prometheus.NewDesc("pgsearch_upkeep_"+name+"_total", help, []string{"schema", "table", "task"}, nil)
}

func (upkeepCollector) Describe(into chan<- *prometheus.Desc) {
	for counter := range upkeepCounters {
		into <- counter
	}
}

func (c upkeepCollector) Collect(into chan<- prometheus.Metric) {
	for _, report := range c.keeper.Reports() {
		for counter, value := range upkeepCounters {
			into <- prometheus.MustNewConstMetric(counter, prometheus.CounterValue, float64(value(report)), report.Schema, report.Table, string(report.Task))
		}
	}
}
