package shard

import (
	"iter"
	"math/bits"
	"slices"
)

// pageSet has a bit for each page of a shard. Matching and counting are done on these, so an exact
// total costs no scoring.
type pageSet []uint64

// reset returns an empty set for so many pages, reusing the memory of s.
func (s pageSet) reset(pages uint32) pageSet {
	words := int(pages+63) / 64
	s = slices.Grow(s[:0], words)[:words]
	clear(s)
	return s
}

func (s pageSet) add(pages ...uint32) {
	for _, page := range pages {
		s[page/64] |= 1 << (page % 64)
	}
}

func (s pageSet) addRange(r pageRange) {
	for page := r.start; page < r.end; {
		n := min(64-page%64, r.end-page)
		s[page/64] |= (1<<n - 1) << (page % 64)
		page += n
	}
}

func (s pageSet) keep(other pageSet) {
	for i := range s {
		s[i] &= other[i]
	}
}

func (s pageSet) drop(other pageSet) {
	for i := range s {
		s[i] &^= other[i]
	}
}

func (s pageSet) has(page uint32) bool { return s[page/64]>>(page%64)&1 != 0 }

func (s pageSet) remove(page uint32) { s[page/64] &^= 1 << (page % 64) }

func (s pageSet) weight() int { return 8 * len(s) }

func (s pageSet) count() int {
	n := 0
	for _, word := range s {
		n += bits.OnesCount64(word)
	}
	return n
}

func (s pageSet) all() iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		for i, word := range s {
			for ; word != 0; word &= word - 1 {
				if !yield(uint32(i*64 + bits.TrailingZeros64(word))) {
					return
				}
			}
		}
	}
}
