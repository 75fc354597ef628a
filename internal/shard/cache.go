package shard

import (
	"fmt"
	"math"
	"sync/atomic"

	"github.com/maypok86/otter/v2"

	"github.com/muster-search/muster/internal/zfile"
)

// entryOverhead is about what the cache spends on an entry beside its value's bytes.
const entryOverhead = 256

// Cache holds what any number of shards have read, within one limit: decoded frames, and the
// posting lists, blocks and tables derived from them.
type Cache struct {
	frames  *zfile.Cache
	derived *otter.Cache[cacheKey, weighed]
	readers atomic.Uint32
}

type keyKind uint8

const (
	pageTableKey keyKind = iota
	facetsKey
	lexiconBlockKey
	phraseBlockKey
	dictionaryKey
	listKey
	titleListKey
	rangeKey
	copiesKey
)

type cacheKey struct {
	text   string
	number uint64
	reader uint32
	kind   keyKind
}

type weighed interface{ weight() int }

// NewCache returns a cache of at most so many bytes. Answers are the same at any size.
func NewCache(bytes uint64) (*Cache, error) {
	frames, err := zfile.NewCache(bytes / 4)
	if err != nil {
		return nil, err
	}
	derived, err := otter.New(&otter.Options[cacheKey, weighed]{
		MaximumWeight: max(bytes-bytes/4, 1),
		Weigher: func(key cacheKey, value weighed) uint32 {
			return uint32(min(len(key.text)+value.weight()+entryOverhead, math.MaxUint32))
		},
		// Evicting on the caller's goroutine keeps the limit under load, and leaves nothing to stop.
		Executor: func(work func()) { work() },
	})
	if err != nil {
		return nil, fmt.Errorf("make posting cache: %w", err)
	}
	return &Cache{frames: frames, derived: derived}, nil
}

// cached returns the reader's value for a key, loading it if the cache lacks it.
func cached[T weighed](r *Reader, key cacheKey, load func() (T, error)) (T, error) {
	key.reader = r.number
	if value, ok := r.cache.derived.GetIfPresent(key); ok {
		return value.(T), nil
	}
	value, err := load()
	if err == nil {
		r.cache.derived.Set(key, value)
	}
	return value, err
}
