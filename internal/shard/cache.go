package shard

import (
	"fmt"
	"math"
	"sync"
	"sync/atomic"

	"github.com/maypok86/otter/v2"

	"github.com/muster-search/muster/internal/zfile"
)

// entryOverhead is about what the cache spends on an entry beside its value's bytes.
const entryOverhead = 256

// Cache holds what any number of shards have read, within one limit: decoded frames, the leaves
// of the full-text index, and the posting lists, blocks and tables derived from them. A list is worth far
// more per byte than a leaf, so the two do not compete.
type Cache struct {
	frames  *zfile.Cache
	derived *otter.Cache[cacheKey, weighed]
	leaves  *otter.Cache[leafKey, []byte]
	readers atomic.Uint32
	// digestRoom is for the digests, which their readers hold.
	digestRoom uint64
	// scratch has lists to merge in.
	scratch sync.Pool
}

type leafKey struct{ reader, leaf uint32 }

type keyKind uint8

const (
	pageTableKey keyKind = iota
	facetsKey
	lexiconBlockKey
	phraseBlockKey
	dictionaryKey
	listKey
	formKey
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
	frames, err := zfile.NewCache(bytes / 16)
	if err != nil {
		return nil, err
	}
	derived, err := otter.New(&otter.Options[cacheKey, weighed]{
		MaximumWeight: max(bytes/16*3, 1),
		Weigher: func(key cacheKey, value weighed) uint32 {
			return uint32(min(len(key.text)+value.weight()+entryOverhead, math.MaxUint32))
		},
		Executor: runNow,
	})
	if err != nil {
		return nil, fmt.Errorf("make posting cache: %w", err)
	}
	leaves, err := otter.New(&otter.Options[leafKey, []byte]{
		MaximumWeight: max(bytes/16*3, 1), Executor: runNow, Weigher: func(_ leafKey, leaf []byte) uint32 { return uint32(cap(leaf)) + entryOverhead/2 },
	})
	if err != nil {
		return nil, fmt.Errorf("make leaf cache: %w", err)
	}
	return &Cache{frames: frames, derived: derived, leaves: leaves, digestRoom: bytes / 16 * 9, scratch: sync.Pool{New: func() any { return new([3]list) }}}, nil
}

// runNow evicts on the caller's goroutine, which keeps the limit under load and leaves nothing to stop.
func runNow(work func()) { work() }

// leaf returns a leaf of the full-text index.
func (r *Reader) leaf(number uint32) ([]byte, error) {
	key := leafKey{r.number, number}
	leaf, ok := r.cache.leaves.GetIfPresent(key)
	if ok {
		return leaf, nil
	}
	leaf, err := r.readLeaf(number)
	if err == nil {
		r.cache.leaves.Set(key, leaf)
	}
	return leaf, err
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
