package distributor

import (
	"github.com/maypok86/otter/v2"

	"github.com/muster-search/muster/internal/clusterpb"
	"github.com/muster-search/muster/internal/rank"
)

const (
	// cachedTerms bounds the terms' counts at about 8 MB.
	cachedTerms = 50_000
	// cachedHashes bounds each of the two caches of content hashes at 16 MB.
	cachedHashes = 2 << 20
)

// statisticsCache spares the Count round. Shards never change, so an entry is never stale.
type statisticsCache struct {
	terms *otter.Cache[termKey, termCounts]
	// totals is by the hash of an index's shards.
	totals *otter.Cache[uint64, *totals]
	// contents has each shard's content hashes, so that one new shard does not cause all to be sent again.
	contents *otter.Cache[string, []uint64]
}

type termKey struct {
	shards    uint64
	kind      clusterpb.TermKind
	titleOnly bool
	text      string
}

func keyOf(x *index, term *clusterpb.Term) termKey {
	return termKey{x.shardsHash, term.GetKind(), term.GetTitleOnly(), term.GetText()}
}

type termCounts struct{ pages, formPages uint64 }

// totals is what holds for an index whatever the query.
type totals struct {
	pages      uint64
	fieldWords []uint64
	// repeated has the content hashes that several pages have.
	repeated []uint64
}

func newStatisticsCache() *statisticsCache {
	const overhead = 32
	return &statisticsCache{
		terms: otter.Must(&otter.Options[termKey, termCounts]{MaximumSize: cachedTerms, Executor: runNow}),
		totals: otter.Must(&otter.Options[uint64, *totals]{
			MaximumWeight: cachedHashes, Executor: runNow, Weigher: func(_ uint64, t *totals) uint32 { return uint32(overhead + cap(t.repeated)) },
		}),
		contents: otter.Must(&otter.Options[string, []uint64]{
			MaximumWeight: cachedHashes, Executor: runNow, Weigher: func(_ string, hashes []uint64) uint32 { return uint32(overhead + cap(hashes)) },
		}),
	}
}

// get returns nil unless it has every term.
func (c *statisticsCache) get(x *index, t *totals, terms []*clusterpb.Term) *clusterpb.Statistics {
	statistics := rank.NewStatistics(len(terms))
	statistics.Pages, statistics.FieldWords = t.pages, t.fieldWords
	for i, term := range terms {
		counts, ok := c.terms.GetIfPresent(keyOf(x, term))
		if !ok {
			return nil
		}
		statistics.TermPages[i], statistics.FormPages[i] = counts.pages, counts.formPages
	}
	return statistics
}

func (c *statisticsCache) put(x *index, terms []*clusterpb.Term, statistics *clusterpb.Statistics) {
	for i, term := range terms {
		c.terms.Set(keyOf(x, term), termCounts{statistics.GetTermPages()[i], statistics.GetFormPages()[i]})
	}
}

// runNow has a cache do its upkeep on the caller's goroutine, which leaves nothing to stop.
func runNow(work func()) { work() }
