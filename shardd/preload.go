package shardd

import (
	"context"
	"time"

	"github.com/muster-search/muster/internal/cluster"
	"github.com/muster-search/muster/internal/shard"
)

// preload keeps a digest of each shard that is being searched.
func (q *queryService) preload(ctx context.Context) {
	digests := q.store.cache.Digests()
	for cluster.Sleep(ctx, 250*time.Millisecond) == nil {
		all := shard.Set{}
		q.store.mu.RLock()
		for id, f := range q.store.files {
			if f.reader != nil && f.damage.Load() == nil {
				all[id] = f.reader
			}
		}
		q.store.mu.RUnlock()
		for id, room := range digests.Plan(all, time.Now()) {
			// A fault is logged, and a damaged shard reported, as for a search.
			_, _ = q.search(ctx, []string{id}, func(set shard.Set) error { return set.Preload(ctx, id, room) })
		}
	}
}
