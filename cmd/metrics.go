package cmd

import (
	"errors"
	"net/http"
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	dto "github.com/prometheus/client_model/go"

	"github.com/solocron/solocron/internal/access"
	"github.com/solocron/solocron/internal/jobname"
	"github.com/solocron/solocron/scheduler"
	"github.com/solocron/solocron/scheduler/metrics"
)

const maxScrapes = 8

// metricsHandler serves /metrics. While they are private, a caller gets only the series that it may read.
func metricsHandler(s *scheduler.Scheduler, guard *access.Guard, private func() bool) http.HandlerFunc {
	registry := prometheus.NewRegistry()
	registry.MustRegister(metrics.Collector(s), collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	scrapes := make(chan struct{}, maxScrapes)
	return func(w http.ResponseWriter, r *http.Request) {
		var series prometheus.Gatherer = registry
		if private() {
			caller, err := guard.Identify(r)
			if refusal, refused := errors.AsType[*access.Error](guard.Throttle(w, r, err)); refused {
				access.SetHeaders(w.Header(), refusal.Code)
				http.Error(w, refusal.Message, refusal.Code)
				return
			}
			if !caller.May(access.Read, "") {
				series = readableBy(caller, registry)
			}
		}
		select {
		case scrapes <- struct{}{}:
			defer func() { <-scrapes }()
			promhttp.HandlerFor(series, promhttp.HandlerOpts{}).ServeHTTP(w, r)
		default:
			http.Error(w, "too many scrapes are in progress", http.StatusServiceUnavailable)
		}
	}
}

// readableBy keeps the series of the jobs that a caller may read. All others are the cluster's.
func readableBy(caller *access.Caller, all prometheus.Gatherer) prometheus.GathererFunc {
	hidden := func(m *dto.Metric) bool {
		return !slices.ContainsFunc(m.GetLabel(), func(label *dto.LabelPair) bool {
			job, _ := jobname.Split(label.GetValue())
			return label.GetName() == "job_name" && caller.May(access.Read, job)
		})
	}
	return func() ([]*dto.MetricFamily, error) {
		families, err := all.Gather()
		for _, family := range families {
			family.Metric = slices.DeleteFunc(family.Metric, hidden)
		}
		return slices.DeleteFunc(families, func(f *dto.MetricFamily) bool { return len(f.Metric) == 0 }), err
	}
}
