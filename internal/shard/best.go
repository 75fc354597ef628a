package shard

import (
	"cmp"
	"container/heap"
	"slices"

	"github.com/muster-search/muster/internal/rank"
)

// place is where a page stands in the order of hits, ties aside. Its date is zero unless they are sorted by date.
type place struct {
	date  rank.Moment
	score float64
}

func (p place) behind(other place) bool {
	return p.date < other.date || p.date == other.date && p.score < other.score
}

// candidate is a match in one of a call's shards.
type candidate struct {
	// place is the best that it can have. If exact, it has that.
	place
	exact bool
	// content is zero unless it has copies.
	content     uint64
	shard, page uint32
}

func compareCandidates(a, b candidate) int {
	switch {
	case b.behind(a.place):
		return -1
	case a.behind(b.place):
		return 1
	}
	return cmp.Or(cmp.Compare(a.shard, b.shard), cmp.Compare(a.page, b.page))
}

// floor is the last of the best few places that distinct hits are known to reach. No page behind it can be a hit.
type floor struct {
	place
	limit int
	best  places
}

func (f *floor) raise(p place) {
	switch {
	case len(f.best) < f.limit:
		if f.best = append(f.best, p); len(f.best) < f.limit {
			return
		}
		heap.Init(&f.best)
	case f.behind(p):
		f.best[0] = p
		heap.Fix(&f.best, 0)
	default:
		return
	}
	if f.behind(f.best[0]) {
		f.place = f.best[0]
	}
}

// places is a heap with the last place on top. It is filled once and then only fixed.
type places []place

func (p places) Len() int           { return len(p) }
func (p places) Less(i, j int) bool { return p[i].behind(p[j]) }
func (p places) Swap(i, j int)      { p[i], p[j] = p[j], p[i] }
func (places) Push(any)             { panic("places never grows as a heap") }
func (places) Pop() any             { panic("places never shrinks") }

// contenders sorts exact candidates, and keeps those that may be among the first limit hits. URLs break
// ties but cost a read each, so pages of different shards that tie are all kept for the caller to settle.
// Within a shard, page order is URL order.
func contenders(candidates []candidate, limit int) []candidate {
	slices.SortFunc(candidates, compareCandidates)
	// last has the copy most recently kept of each content.
	last := map[uint64]candidate{}
	kept := candidates[:0]
	// hits counts the distinct ones kept, above those ahead of the tie in hand, and run those of the tie from one shard.
	var hits, above, run int
	var before candidate
	for i, c := range candidates {
		if i == 0 || c.place != before.place {
			if above, run = hits, 0; above >= limit {
				break
			}
		} else if c.shard != before.shard {
			run = 0
		}
		before = c
		other, again := last[c.content]
		if again && (other.place != c.place || other.shard == c.shard) || above+run >= limit {
			continue
		}
		if !again {
			hits++
		}
		if c.content != 0 {
			last[c.content] = c
		}
		kept, run = append(kept, c), run+1
	}
	return kept
}
