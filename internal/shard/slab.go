package shard

import (
	"sync"

	"github.com/muster-search/muster/internal/rank"
)

// slabPages is how many postings a slab has room for.
const slabPages = 64 << 10

// A slab is the memory for the lists that one call unpacks. Fresh memory for each would cost more than the unpacking.
type slab struct {
	pages       [slabPages]uint32
	frequencies [slabPages]rank.Frequency
	held        [slabPages]formSet
	used        int
}

var slabs = sync.Pool{New: func() any { return new(slab) }}

// lend gives the terms a slab. Their lists must not be used after the result is called.
func lend(terms []term) (takeBack func()) {
	s := slabs.Get().(*slab)
	s.used = 0
	for i := range terms {
		terms[i].slab = s
	}
	return func() { slabs.Put(s) }
}

// list returns one of n pages, which have yet to be set.
func (s *slab) list(n int) *list {
	if s == nil || s.used+n > slabPages {
		return &list{pages: make([]uint32, n), frequencies: make([]rank.Frequency, n), held: make([]formSet, n)}
	}
	from, to := s.used, s.used+n
	s.used = to
	return &list{pages: s.pages[from:to:to], frequencies: s.frequencies[from:to:to], held: s.held[from:to:to]}
}
