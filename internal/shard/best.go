package shard

import (
	"cmp"
	"slices"
)

// candidate is a scored page of one of a call's shards.
type candidate struct {
	score       float64
	shard, page uint32
}

// best keeps the pages that may be among the first limit hits. URLs break ties, but cost a read
// each, so pages of different shards that tie for the last place are all kept for the caller to settle.
type best struct {
	limit int
	// floor is a score that at least limit of the pages have: no page below it can be a hit.
	floor      float64
	candidates []candidate
	trimAt     int
}

// offer takes a page at or above the floor.
func (b *best) offer(c candidate) {
	if b.candidates = append(b.candidates, c); len(b.candidates) >= max(b.trimAt, 2*b.limit) {
		b.trim()
		b.trimAt = 2 * len(b.candidates)
	}
}

// trim sorts the candidates, raises the floor, and drops those that can no longer be hits.
func (b *best) trim() {
	slices.SortFunc(b.candidates, func(x, y candidate) int {
		switch {
		case x.score > y.score:
			return -1
		case x.score < y.score:
			return 1
		}
		return cmp.Or(cmp.Compare(x.shard, y.shard), cmp.Compare(x.page, y.page))
	})
	if len(b.candidates) < b.limit {
		return
	}
	b.floor = b.candidates[b.limit-1].score
	above := slices.IndexFunc(b.candidates, func(c candidate) bool { return c.score == b.floor })
	// Within a shard, page order is URL order, so only its first few tied pages can take the places left.
	kept, run, shard := above, 0, b.candidates[above].shard
	for _, c := range b.candidates[above:] {
		if c.score < b.floor {
			break
		}
		if c.shard != shard {
			run, shard = 0, c.shard
		}
		if run++; run <= b.limit-above {
			b.candidates[kept] = c
			kept++
		}
	}
	b.candidates = b.candidates[:kept]
}
