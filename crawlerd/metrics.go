package crawlerd

import (
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// measure registers the crawler's metrics, and returns the function that notes a fetch.
func (c *Crawler) measure() func(status int, took time.Duration) {
	with := promauto.With(c.config.Metrics)
	with.NewGaugeFunc(prometheus.GaugeOpts{Name: "muster_crawls_running", Help: "Domains that this crawler is crawling."}, func() float64 {
		c.mu.Lock()
		defer c.mu.Unlock()
		return float64(len(c.crawls))
	})
	seconds := with.NewHistogramVec(prometheus.HistogramOpts{
		Name: "muster_fetch_seconds", Help: "Time until a host began to answer, by class of status: 2xx to 5xx, or 0xx for no answer.",
		Buckets: prometheus.ExponentialBuckets(0.004, 3, 9),
	}, []string{"status"})
	return func(status int, took time.Duration) {
		seconds.WithLabelValues(strconv.Itoa(status/100) + "xx").Observe(took.Seconds())
	}
}
