package distributor

import (
	"github.com/maypok86/otter/v2"

	"github.com/muster-search/muster/internal/clusterpb"
)

// cachedTerms bounds the statistics cache at about 15 MB.
const cachedTerms = 50_000

// statisticsCache spares the Count round. Shards never change, so an entry is never stale.
type statisticsCache struct {
	terms *otter.Cache[statisticsKey, termStatistics]
}

type statisticsKey struct {
	index uint64
	kind  clusterpb.TermKind
	text  string
}

// termStatistics is a term's own count, and the index's that go with it.
type termStatistics struct {
	termPages, pages uint64
	fieldWords       []uint64
}

func newStatisticsCache() *statisticsCache {
	return &statisticsCache{otter.Must(&otter.Options[statisticsKey, termStatistics]{MaximumSize: cachedTerms, Executor: runNow})}
}

// get returns nil unless it has every term.
func (c *statisticsCache) get(x *index, terms []*clusterpb.Term) *clusterpb.Statistics {
	statistics := &clusterpb.Statistics{TermPages: make([]uint64, len(terms))}
	for i, term := range terms {
		entry, ok := c.terms.GetIfPresent(statisticsKey{x.hash, term.GetKind(), term.GetText()})
		if !ok {
			return nil
		}
		statistics.TermPages[i], statistics.Pages, statistics.FieldWords = entry.termPages, entry.pages, entry.fieldWords
	}
	return statistics
}

func (c *statisticsCache) put(x *index, terms []*clusterpb.Term, statistics *clusterpb.Statistics) {
	for i, term := range terms {
		c.terms.Set(statisticsKey{x.hash, term.GetKind(), term.GetText()},
			termStatistics{statistics.GetTermPages()[i], statistics.GetPages(), statistics.GetFieldWords()})
	}
}
