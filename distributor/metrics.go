package distributor

import (
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"google.golang.org/grpc/status"

	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// metrics has no label for the agency, as there may be thousands.
type metrics struct {
	searches          *prometheus.CounterVec
	seconds           prometheus.Histogram
	cacheHits, hedges prometheus.Counter
}

func newMetrics(registry prometheus.Registerer, a *admission) metrics {
	with := promauto.With(registry)
	with.NewGaugeFunc(prometheus.GaugeOpts{Name: "muster_searches_in_flight", Help: "Searches that are with the droplets."},
		a.count)
	return metrics{
		searches: with.NewCounterVec(prometheus.CounterOpts{
			Name: "muster_searches_total", Help: "Searches by outcome: complete, shed, partial, or the gRPC code of an error.",
		}, []string{"outcome"}),
		seconds: with.NewHistogram(prometheus.HistogramOpts{
			Name: "muster_search_seconds", Help: "Time taken by searches that were answered.", Buckets: prometheus.ExponentialBuckets(0.00025, 2, 14),
		}),
		cacheHits: with.NewCounter(prometheus.CounterOpts{Name: "muster_result_cache_hits_total", Help: "Answers that came from the result cache."}),
		hedges:    with.NewCounter(prometheus.CounterOpts{Name: "muster_hedges_total", Help: "Times that other copies were asked beside a slow one."}),
	}
}

func (m metrics) note(response *musterv1.SearchResponse, err error, took time.Duration) {
	outcome := "complete"
	switch {
	case err != nil:
		m.searches.WithLabelValues(status.Code(err).String()).Inc()
		return
	case !response.GetCoverage().GetComplete():
		outcome = "partial"
	case len(response.GetShed()) > 0:
		outcome = "shed"
	}
	m.searches.WithLabelValues(outcome).Inc()
	m.seconds.Observe(took.Seconds())
}

// logLimit keeps a failure that every search meets from flooding the log.
type logLimit struct{ lastSecond atomic.Int64 }

// level is that of a warning once a second, and otherwise that of debugging.
func (l *logLimit) level() slog.Level {
	if now := time.Now().Unix(); l.lastSecond.Swap(now) != now {
		return slog.LevelWarn
	}
	return slog.LevelDebug
}
