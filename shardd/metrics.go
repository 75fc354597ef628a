package shardd

import (
	"context"
	"path"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"google.golang.org/grpc"
)

// measure registers a droplet's metrics, and returns the interceptor that times its calls.
func measure(registry prometheus.Registerer, name string, s *store) grpc.UnaryServerInterceptor {
	with, labels := promauto.With(registry), prometheus.Labels{"droplet": name}
	sum := func(name, help string, of func(*file) uint64) {
		with.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help, ConstLabels: labels}, func() (total float64) {
			s.mu.RLock()
			defer s.mu.RUnlock()
			for _, f := range s.files {
				total += float64(of(f))
			}
			return total
		})
	}
	sum("muster_droplet_files", "Shards and guestbooks held.", func(*file) uint64 { return 1 })
	sum("muster_droplet_bytes", "Size of the files held.", func(f *file) uint64 { return f.size })
	sum("muster_droplet_damaged_files", "Files that are held and cannot be served.", func(f *file) uint64 {
		if f.damage.Load() == nil {
			return 0
		}
		return 1
	})
	seconds := with.NewHistogramVec(prometheus.HistogramOpts{
		Name: "muster_droplet_call_seconds", Help: "Time taken by calls, by method.", ConstLabels: labels, Buckets: prometheus.ExponentialBuckets(0.000125, 2, 15),
	}, []string{"method"})
	return func(ctx context.Context, request any, info *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (any, error) {
		defer func(began time.Time) {
			seconds.WithLabelValues(path.Base(info.FullMethod)).Observe(time.Since(began).Seconds())
		}(time.Now())
		return handler(ctx, request)
	}
}
