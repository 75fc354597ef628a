package guestbook

import (
	"math"
	"sync"
)

const (
	ways = 5
	// setBytes is one cache line, so that a look-up costs one miss.
	setBytes = 64
)

// idCache remembers the ids of known URLs by a 64-bit hash. Nearly every link on a page is to a known
// URL, and the cache spares each a trip into SQLite. At 13 bytes an entry it holds ten times what a
// general cache would, and has no pointers for the collector to follow.
type idCache struct {
	mu   sync.Mutex
	sets []idSet
}

// idSet has the most recently used entry first.
type idSet struct {
	hashes [ways]uint64
	ids    [ways]uint32
}

func newIDCache(bytes int64) *idCache {
	return &idCache{sets: make([]idSet, max(bytes/setBytes, 1))}
}

// get returns the id for a hash, or 0.
func (c *idCache) get(hash uint64) int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	set := &c.sets[hash%uint64(len(c.sets))]
	for way, found := range set.hashes {
		if found == hash {
			set.promote(way, hash, set.ids[way])
			return int64(set.ids[0])
		}
	}
	return 0
}

func (c *idCache) put(hash uint64, id int64) {
	if id > math.MaxUint32 {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sets[hash%uint64(len(c.sets))].promote(ways-1, hash, uint32(id))
}

// promote drops the entry in one way and puts the given one first.
func (s *idSet) promote(way int, hash uint64, id uint32) {
	copy(s.hashes[1:way+1], s.hashes[:way])
	copy(s.ids[1:way+1], s.ids[:way])
	s.hashes[0], s.ids[0] = hash, id
}
