package shard

import (
	"context"
	"math"
	"math/bits"
	"time"
)

// idleAfter is how long after its last search a shard gives up its digest.
const idleAfter = time.Hour

// Digests shares out a cache's room for digests among the shards that are being searched, by what
// each would need for all its stems. It is for one goroutine.
type Digests struct {
	cache    *Cache
	searched map[*Reader]time.Time
}

// Digests returns what keeps the digests of the cache's readers.
func (c *Cache) Digests() *Digests { return &Digests{cache: c} }

// Plan drops the digests that are to be replaced, and returns the room for each shard whose digest is due
// to be made. The set must have every shard that is open, but they need not stay so.
func (d *Digests) Plan(all Set, now time.Time) (due map[string]uint64) {
	searched := map[*Reader]time.Time{}
	var need, taken uint64
	for _, r := range all {
		last := d.searched[r]
		if r.searched.Swap(false) {
			last = now
		}
		if now.Sub(last) > idleAfter {
			r.digest.Store(nil)
			continue
		}
		searched[r], need = last, need+r.digestSize(1)
	}
	d.searched, due = searched, map[string]uint64{}
	part := min(float64(d.cache.digestRoom)/float64(need+1), 1)
	share := func(r *Reader) uint64 { return min(uint64(part*float64(r.digestSize(1))), math.MaxInt32) }
	for r := range searched {
		if held := r.digest.Load(); held != nil {
			taken += r.digestSize(held.least)
		} else {
			taken += share(r)
		}
	}
	// One that is over its share stays while there is room, and one that is under grows only with some to
	// spare, so that a new generation of one domain does not remake them all.
	for id, r := range all {
		if _, wanted := searched[r]; !wanted {
			continue
		}
		held := r.digest.Load()
		if held == nil || taken > d.cache.digestRoom && r.digestSize(held.least) > share(r) ||
			held.least > 1 && held.least < math.MaxUint64 && r.digestSize(held.least/2) <= share(r) && (part == 1 || r.digestSize(held.least/2) <= share(r)/10*9) {
			r.digest.Store(nil)
			due[id] = share(r)
		}
	}
	return due
}

// digestSize returns about the bytes in a digest of the stems that are on at least so many pages, a power of two.
func (r *Reader) digestSize(least uint64) (size uint64) {
	sizes := r.summary.GetDigestSizes()
	for _, more := range sizes[min(bits.Len64(least)-1, len(sizes)):] {
		size += more
	}
	return size
}

// Preload makes a shard's digest, of at most about so many bytes. Answers are the same with any or none.
func (s Set) Preload(ctx context.Context, id string, room uint64) error {
	return s.use(ctx, id, func(r *Reader) error {
		d, err := r.makeDigest(ctx, room)
		if err != nil {
			d = &digest{slots: []uint32{0}, least: math.MaxUint64} // An empty one, so that it is not tried again.
		}
		r.digest.Store(d)
		return err
	})
}
